"""Collectives, which are not simulated."""

from popxl._unsupported import COLLECTIVES, stand_in

all_reduce = stand_in("popxl.ops.collectives.all_reduce", COLLECTIVES)
all_reduce_identical_grad_inputs = stand_in("popxl.ops.collectives.all_reduce_identical_grad_inputs", COLLECTIVES)
all_reduce_identical_inputs = stand_in("popxl.ops.collectives.all_reduce_identical_inputs", COLLECTIVES)
replica_sharded_slice = stand_in("popxl.ops.collectives.replica_sharded_slice", COLLECTIVES)
replicated_all_gather = stand_in("popxl.ops.collectives.replicated_all_gather", COLLECTIVES)
replicated_all_reduce = stand_in("popxl.ops.collectives.replicated_all_reduce", COLLECTIVES)
replicated_all_reduce_ = stand_in("popxl.ops.collectives.replicated_all_reduce_", COLLECTIVES)
replicated_reduce_scatter = stand_in("popxl.ops.collectives.replicated_reduce_scatter", COLLECTIVES)
replicated_slice = stand_in("popxl.ops.collectives.replicated_slice", COLLECTIVES)
