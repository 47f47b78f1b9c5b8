"""Exports small networks with random weights by both of PyTorch's exporters, as ONNX test cases.

    python scripts/export_models.py OUT_DIR [NAME...]

Expected outputs are onnxruntime's. It needs torch, torchvision, onnx, onnxscript, onnxruntime and
transformers, and downloads nothing.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models

Example = tuple[nn.Module, tuple[Tensor, ...]]
TRANSFORMER = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}


class Call(nn.Module):
    """Gives any module a forward of tensors to one tensor."""

    def __init__(self, model: nn.Module, call: Callable[..., Tensor]) -> None:
        super().__init__()
        self.model = model
        self.call = call

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.call(self.model, *inputs)


def image(size: int) -> tuple[Tensor]:
    return (torch.randn(2, 3, size, size),)


def on_text(model: nn.Module, **options: Any) -> Example:
    """A batch of two sentences, of which the second is padded."""
    mask = torch.ones(2, 12, dtype=torch.int64)
    mask[1, 9:] = 0
    wrapped = Call(model, lambda model, ids, mask: model(input_ids=ids, attention_mask=mask, **options)[0])
    return wrapped, (torch.randint(3, 100, (2, 12)), mask)


def first_result(model: nn.Module) -> nn.Module:
    return Call(model, lambda model, x: model(x)[0])


def vit() -> Example:
    return models.VisionTransformer(32, 8, 2, 4, 32, 64, num_classes=10), image(32)


def swin() -> Example:
    return models.SwinTransformer([2, 2], 16, [2, 2], [2, 4], [4, 4], num_classes=10), image(32)


def convnext() -> Example:
    blocks = [models.convnext.CNBlockConfig(8, 16, 1), models.convnext.CNBlockConfig(16, None, 1)]
    return models.ConvNeXt(blocks, num_classes=10), image(32)


def bert() -> Example:
    return on_text(transformers.BertModel(transformers.BertConfig(vocab_size=100, **TRANSFORMER)))


def gpt2() -> Example:
    config = transformers.GPT2Config(vocab_size=100, n_positions=32, n_embd=32, n_layer=2, n_head=4)
    return on_text(transformers.GPT2LMHeadModel(config), use_cache=False)


def llama() -> Example:
    config = transformers.LlamaConfig(vocab_size=100, num_key_value_heads=2, **TRANSFORMER)
    return on_text(transformers.LlamaForCausalLM(config), use_cache=False)


def mobilenet_v2() -> Example:
    return models.mobilenet_v2(width_mult=0.25, num_classes=10), image(64)


def mobilenet_v3() -> Example:
    return models.mobilenet_v3_small(width_mult=0.5, num_classes=10), image(64)


def shufflenet() -> Example:
    return models.ShuffleNetV2([2, 2, 2], [8, 16, 32, 64, 64], num_classes=10), image(64)


def wav2vec() -> Example:
    convolutions = {"conv_dim": (16, 16), "conv_stride": (5, 2), "conv_kernel": (10, 3)}
    config = transformers.Wav2Vec2Config(num_conv_pos_embeddings=16, **convolutions, **TRANSFORMER)
    return first_result(transformers.Wav2Vec2Model(config)), (torch.randn(2, 400),)


def vocoder() -> Example:
    model = nn.Sequential(
        *(nn.ReflectionPad1d(3), nn.Conv1d(4, 16, 7), nn.BatchNorm1d(16), nn.PReLU(16), nn.MaxPool1d(2)),
        *(nn.Conv1d(16, 32, 3, dilation=3, padding=3), nn.GLU(1), nn.GroupNorm(4, 16), nn.AvgPool1d(3, 2, 1)),
        *(nn.ConvTranspose1d(16, 8, 8, 4, 2), nn.InstanceNorm1d(8), nn.LeakyReLU(0.1)),
        *(nn.Upsample(scale_factor=2, mode="linear"), nn.Conv1d(8, 1, 4, padding="same"), nn.Tanh()),
    )
    return model, (torch.randn(2, 4, 100),)


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.GroupNorm(2, 8), nn.SiLU())
        self.coarse = nn.Sequential(nn.MaxPool2d(3, 2, ceil_mode=True), nn.Conv2d(8, 16, 3, padding=2, dilation=2))
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(16, 4, 1))
        self.head = nn.Sequential(nn.ConvTranspose2d(28, 20, 2, 2), nn.Mish(), nn.PixelShuffle(2))

    def forward(self, x: Tensor) -> Tensor:
        fine = self.fine(x)
        coarse = self.coarse(fine)
        context = functional.interpolate(self.context(coarse), size=fine.shape[2:], mode="nearest")
        coarse = functional.interpolate(coarse, size=fine.shape[2:], mode="bilinear", align_corners=True)
        scores = self.head(torch.cat([fine, coarse, context], 1))
        return functional.interpolate(scores, size=x.shape[2:], mode="bilinear").log_softmax(1)


def segmenter() -> Example:
    return Segmenter(), image(38)


def segformer() -> Example:
    config = transformers.SegformerConfig(depths=[1] * 4, hidden_sizes=[8, 16, 20, 32], decoder_hidden_size=16)
    return first_result(transformers.SegformerForSemanticSegmentation(config)), image(64)


def lstm() -> Example:
    return first_result(nn.LSTM(6, 8, 2, batch_first=True, bidirectional=True)), (torch.randn(2, 7, 6),)


def gru() -> Example:
    return first_result(nn.GRU(6, 8, batch_first=True)), (torch.randn(2, 7, 6),)


# Each family, with an opset for the TorchScript exporter and one for the newer exporter.
FAMILIES: list[tuple[Callable[[], Example], int, int]] = [
    (vit, 14, 23),
    (swin, 17, 18),
    (convnext, 11, 20),
    (bert, 14, 18),
    (gpt2, 14, 18),
    (llama, 17, 23),
    (mobilenet_v2, 9, 18),
    (mobilenet_v3, 12, 20),
    (shufflenet, 10, 18),
    (wav2vec, 14, 18),
    (vocoder, 11, 18),
    (segmenter, 11, 18),
    (segformer, 14, 21),
    (lstm, 9, 18),
    (gru, 14, 18),
]


def make_lively(model: nn.Module, inputs: tuple[Tensor, ...]) -> None:
    """Fresh networks have weights of 0 and 1, and results that fade away, which would hide faults."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
        for module in model.eval().modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                module.train().momentum = 0.9
        model(*inputs)
    model.eval()


def write_case(folder: Path, example: Example, opset: int, dynamo: bool) -> None:
    model, inputs = example
    data_set, file = folder / "test_data_set_0", folder / "model.onnx"
    data_set.mkdir(parents=True, exist_ok=True)
    names = [f"input_{number}" for number in range(len(inputs))]
    # An open batch size makes the TorchScript exporter write out its shape arithmetic.
    axes = None if dynamo else {name: {0: "batch"} for name in names}
    torch.onnx.export(
        model, inputs, file, input_names=names, opset_version=opset, dynamo=dynamo, dynamic_axes=axes, verbose=False
    )
    arrays = [tensor.numpy() for tensor in inputs]
    outputs = onnxruntime.InferenceSession(file).run(None, dict(zip(names, arrays, strict=True)))
    for role, values in (("input", arrays), ("output", outputs)):
        for number, array in enumerate(values):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data_set / f"{role}_{number}.pb")


def main(out: Path, chosen: list[str]) -> int:
    out.mkdir(parents=True, exist_ok=True)
    (out / "index.json").write_text(json.dumps({"rtol": 1e-3, "atol": 1e-4}))
    failures = 0
    for family, *opsets in FAMILIES:
        for exporter, opset in zip(("torchscript", "dynamo"), opsets, strict=True):
            name = f"{family.__name__}_{exporter}"
            if chosen and not any(word in name for word in chosen):
                continue
            torch.manual_seed(0)
            try:
                example = family()
                make_lively(*example)
                write_case(out / name, example, opset, exporter == "dynamo")
                print(f"{name}: written", flush=True)
            except Exception as error:  # An exporter may fail in any way, and the rest are still wanted.
                failures += 1
                print(f"{name}: not exported: {str(error)[:300]}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
