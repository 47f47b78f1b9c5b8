"""The ops on remote buffers and float8, which are not simulated."""

from popxl._unsupported import FLOAT8, REMOTE_MEMORY, stand_in

remote_code_load = stand_in("popxl.ops.remote_code_load", REMOTE_MEMORY)
remote_load = stand_in("popxl.ops.remote_load", REMOTE_MEMORY)
remote_load_ = stand_in("popxl.ops.remote_load_", REMOTE_MEMORY)
remote_store = stand_in("popxl.ops.remote_store", REMOTE_MEMORY)
conv_pow2scaled = stand_in("popxl.ops.conv_pow2scaled", FLOAT8)
conv_transpose_pow2scaled = stand_in("popxl.ops.conv_transpose_pow2scaled", FLOAT8)
matmul_pow2scaled = stand_in("popxl.ops.matmul_pow2scaled", FLOAT8)
pow2scale_cast_from_fp8 = stand_in("popxl.ops.pow2scale_cast_from_fp8", FLOAT8)
pow2scale_cast_to_fp8 = stand_in("popxl.ops.pow2scale_cast_to_fp8", FLOAT8)
