//! The file readers on bytes that JavaScript tests cannot easily make, and on damaged files.
//!
//! These run in a debug build, where an arithmetic overflow is a panic.

#![cfg(not(target_arch = "wasm32"))]

use bytes::Bytes;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use tilescope::Code;
use tilescope::format::{self, LoadOptions, Source};
use tilescope::tensor::{DType, HostTensor, Spec};

fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Bytes {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat().into()
}

fn read(file: &Bytes) -> (Spec, Vec<f64>) {
    let tensor = format::read_tensor(file).unwrap();
    (tensor.spec().clone(), tensor.values().collect())
}

#[test]
fn npy_is_read_in_any_byte_and_memory_order() {
    let expected = (Spec::new(DType::Int16, [2, 3]), vec![1.0, 2.0, 3.0, 4.0, 5.0, 256.0]);
    assert_eq!(read(&npy("'<i2'", "False", "(2, 3)", &[1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 0, 1])), expected);
    assert_eq!(read(&npy("'>i2'", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0])), expected);
    assert_eq!(read(&npy("'<f2'", "True", "()", &[0, 0x3c])), (Spec::new(DType::Float16, []), vec![1.0]));
    assert_eq!(read(&npy("'|b1'", "False", "(2,)", &[0, 255])), (Spec::new(DType::Bool, [2]), vec![0.0, 1.0]));
}

#[test]
fn npy_headers_are_read_as_any_writer_spells_them() {
    let file = |major: u8, header: &str| {
        let length = (header.len() as u32).to_le_bytes();
        let length = &length[..if major == 1 { 2 } else { 4 }];
        Bytes::from([b"\x93NUMPY", &[major, 0][..], length, header.as_bytes(), &[7, 9]].concat())
    };
    let expected = (Spec::new(DType::Uint8, [1, 2]), vec![7.0, 9.0]);
    assert_eq!(read(&file(1, "{'shape':(1L,2L),'fortran_order':False,'descr':'|u1'}")), expected);
    assert_eq!(read(&file(2, "{\"descr\": \"u1\", \"shape\": (1, 2, ), \"fortran_order\": True}\n")), expected);
    assert_eq!(read(&file(3, "{'descr': '=u1', 'fortran_order': False, 'shape': (1, 2), }   \n")), expected);
    for (major, header, fault) in [
        (4, "{}", "version 4.0"),
        (1, "{'descr': '|u1', 'shape': (2,)}", "fortran_order"),
        (1, "{'descr': '|u1', 'fortran_order': False, 'shape': (-2,)}", "shape"),
        (1, "{'fortran_order': False, 'shape': (2,)}", "descr"),
    ] {
        let message = format::read_tensor(&file(major, header)).unwrap_err().message;
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn npy_is_written_for_every_type_and_for_shapes_with_no_axes_or_no_elements() {
    for dtype in DType::ALL {
        for shape in [&[][..], &[0, 3], &[1], &[2, 3]] {
            let spec = Spec::new(dtype, shape);
            let values: Vec<f64> = (0..spec.elements()).map(|index| index as f64).collect();
            let tensor = HostTensor::from_f64(spec, &values).unwrap();
            assert_eq!(format::read_tensor(&format::write_npy(&tensor).unwrap().into()).unwrap(), tensor);
        }
    }
}

#[test]
fn tensor_proto_is_read_from_its_listed_fields() {
    // Fields: 0x08 a size, 0x10 the type, 0x2a packed int32 values, 0x58 one uint64 value.
    let half_one_and_two = Bytes::from_static(&[0x08, 2, 0x10, 10, 0x2a, 5, 0x80, 0x78, 0x80, 0x80, 0x01]);
    assert_eq!(read(&half_one_and_two), (Spec::new(DType::Float16, [2]), vec![1.0, 2.0]));
    let minus_one = [&[0x10, 3, 0x2a, 10][..], &[0xff; 9], &[1]].concat().into();
    assert_eq!(read(&minus_one), (Spec::new(DType::Int8, []), vec![-1.0]));
    assert_eq!(read(&Bytes::from_static(&[0x10, 12, 0x58, 7])), (Spec::new(DType::Uint32, []), vec![7.0]));
}

#[test]
fn a_tensor_file_is_not_believed_about_its_size_or_contents() {
    let cases = [
        (npy("'<f4'", "False", "(1000000, 1000000)", &[0; 4]), Code::InvalidFile),
        (npy("'<f4'", "False", "(1,)", &[0; 5]), Code::InvalidFile),
        (npy("'<f4'", "False", "(4294967296, 4294967296)", &[]), Code::TooLarge),
        (npy("'<f4'", "False", &"(".repeat(5000), &[]), Code::InvalidFile),
        (npy("'|O'", "False", "(1,)", &[0; 8]), Code::Unsupported),
        (npy("'<c8'", "False", "(1,)", &[0; 8]), Code::Unsupported),
        (npy("[('a', '<f4')]", "False", "(1,)", &[0; 4]), Code::Unsupported),
        (Bytes::from_static(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), Code::InvalidFile),
        (Bytes::from_static(&[0x08, 0xff, 0xff, 0xff, 0xff, 0x0f, 0x10, 1]), Code::InvalidFile),
        (Bytes::from_static(b"1.5, 2.5\n3.5, x\n"), Code::InvalidFile),
    ];
    for (file, code) in cases {
        assert_eq!(format::read_tensor(&file).unwrap_err().code, code, "{file:?}");
    }
}

/// Copies of a file that are cut short or have a few bytes changed.
fn damaged(file: &[u8]) -> impl Iterator<Item = Bytes> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..3000).map(move |round| {
        let mut copy = file.to_vec();
        for _ in 0..=round % 3 {
            let (to, from) = (random.random_range(0..copy.len()), random.random_range(0..copy.len()));
            copy[to] = if random.random() { random.random() } else { copy[from] };
        }
        if round % 10 == 0 {
            copy.truncate(random.random_range(0..copy.len()));
        }
        copy.into()
    })
}

#[test]
fn a_damaged_model_is_refused_or_gives_a_graph_that_can_be_saved_and_read_back() {
    let options = LoadOptions::default();
    let files: [&[u8]; 3] = [
        include_bytes!("../examples/onnx/norm_block/model.onnx"),
        include_bytes!("../examples/scaled-add-in-place.json"),
        include_bytes!("../examples/random-uniform.json"),
    ];
    for file in files {
        let (mut refused, mut loaded) = (0, 0);
        for source in damaged(file).map(Source::Bytes) {
            match format::load(&source, &options) {
                Ok(ir) => {
                    format::describe(&source).unwrap();
                    let saved = format::write_graph(&ir).unwrap();
                    let again = format::load(&Source::Text(saved.clone()), &options).unwrap();
                    assert_eq!(format::write_graph(&again).unwrap(), saved);
                    loaded += 1;
                }
                Err(error) => {
                    assert_ne!(error.code, Code::Internal, "{error}");
                    assert!(!format::validate(&source).problems.is_empty(), "{error}");
                    refused += 1;
                }
            }
        }
        assert!(refused > 0 && loaded > 0, "{refused} refused, {loaded} loaded");
    }
}

#[test]
fn a_damaged_tensor_file_is_refused_or_holds_no_more_than_it_brought() {
    let proto = [&[0x08, 2, 0x08, 1, 0x10, 1, 0x4a, 8][..], &[0x3f; 8]].concat();
    for file in [&npy("'>f4'", "True", "(2, 3)", &[0; 24])[..], &proto] {
        for copy in damaged(file) {
            match format::read_tensor(&copy) {
                Ok(tensor) => assert!(tensor.spec().elements() <= copy.len() as u64),
                Err(error) => assert_ne!(error.code, Code::Internal, "{error}"),
            }
        }
    }
}

#[test]
fn a_list_of_fields_is_not_taken_for_an_object() {
    let tensor = r#"{"name": "x", "kind": "input", "dtype": "float32", "shape": [2]"#;
    let cases = [
        (r#""tensors": [["x", "input", "float32", [2], false, null, null]]"#.to_owned(), "tensors[0]"),
        (r#""ops": [["relu", null, {}, {}, [], null, null, null, [], null]]"#.to_owned(), "ops[0]"),
        (r#""graphs": [["x"]]"#.to_owned(), "graphs[0]"),
        (
            r#""graphs": [{"name": "g", "tensors": [["x", "input", "float32", [2], false, null, null]]}]"#.to_owned(),
            "graphs[0].tensors[0]",
        ),
        (r#""streams": [["x", "h2d", "float32", [2]]]"#.to_owned(), "streams[0]"),
        (format!(r#""tensors": [{tensor}, "mapping": ["tile", 0]}}]"#), "mapping"),
        (r#""session": {"plans": {"matmul": [1, 1, 1, 1, 1, "lhs"]}}"#.to_owned(), "plans.matmul"),
    ];
    for (part, place) in cases {
        let file = format!(r#"{{"format": "tilescope-graph", "version": 1, "outputs": [], {part}}}"#);
        let problems = format::validate(&Source::Text(file)).problems;
        let message = problems.first().map(ToString::to_string).unwrap_or_default();
        assert!(message.contains(place) && message.contains("an object"), "{part}: {message}");
    }
}
