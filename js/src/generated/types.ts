// Written by scripts/generate.mjs from the Rust source. Do not edit.

/**
 * All figures are by tile.
 */
export type Activity = {
/**
 * Estimated cycles of computing, copying and exchanging; not of waiting, nor of host transfers.
 */
cycles: Array<number>,
/**
 * Bytes that reach other tiles, counted once for each receiver.
 */
sentBytes: Array<number>, receivedBytes: Array<number>, };

export type AttributeSchema = { name: string, type: AttributeType, required: boolean, default: Fallback | null,
/**
 * The values that a text may have, unless it is free.
 */
choices: Array<string>, help: string, };

export type AttributeType = "int" | "float" | "bool" | "dtype" | "text" | "ints" | "floats";

export type ByCategory = Record<"overhead" | "input" | "variable" | "constant" | "result" | "temporary" | "message", Array<number>>;

export type Cause = "overflow" | "nonFinite" | "underflow" | "digits";

export type Change = { a: number, b: number,
/**
 * B − A.
 */
difference: number, };

/**
 * Estimated cycles of the modelled machine.
 */
export type Cycles = {
/**
 * The sum of the other four.
 */
total: number, compute: number, exchange: number, sync: number, host: number, };

export type DType = "float16" | "float32" | "float64" | "int8" | "int16" | "int32" | "int64" | "uint8" | "uint16" | "uint32" | "uint64" | "bool";

/**
 * A size, or the symbol that stands for one. `?` is a size with no name.
 */
export type Dimension = number | string;

export type ElementReport = { tile: number, flatIndex: number,
/**
 * The step that completes the tensor.
 */
step?: number,
/**
 * The largest value of the tensor's float type.
 */
limit?: number,
/**
 * If a run kept it.
 */
value?: number,
/**
 * These four need a precision run.
 */
reference?: number, absolute?: number, relative?: number, ulps?: number,
/**
 * What an element-wise op made it from.
 */
operands?: Array<OperandElement>, };

/**
 * The kind of a refusal. These names are stable between releases.
 */
export type ErrorCode = "invalid_file" | "invalid_graph" | "unknown_op" | "unknown_tensor" | "invalid_attribute" | "shape_mismatch" | "type_mismatch" | "invalid_mapping" | "not_in_graph" | "placement_mismatch" | "ambiguous_order" | "no_gradient" | "invalid_option" | "invalid_input" | "missing_data" | "out_of_memory" | "too_large" | "unsupported" | "invalid_state" | "internal";

/**
 * Bytes with a row for each run of senders and a column for each run of receivers, row by row.
 */
export type ExchangeMatrix = { height: number, width: number,
/**
 * The tiles in one row, and in one column.
 */
rowStep: number, columnStep: number, data: Array<number>,
/**
 * These three cover the whole chip.
 */
sentBytes: Array<number>, receivedBytes: Array<number>, totalBytes: number, };

/**
 * The value of an attribute that is left out.
 */
export type Fallback = number | number | boolean | DType | string;

/**
 * All that one op moves of one tensor or temporary, for one purpose.
 */
export type Flow = { name: string, tensor?: string, op?: string, purpose: FlowPurpose, bytes: number,
/**
 * The first step that moves any of it.
 */
step: number, };

export type FlowPurpose = "operand" | "partials" | "layout";

/**
 * What a run needs of the memory of the computer that simulates it.
 */
export type Footprint = {
/**
 * The tiles' data, without address gaps.
 */
bytes: number, limitBytes: number, };

export type GraphInfo = { name: string, ops: Array<OpInfo>, };

/**
 * The operand whose blocks are loaded into the matrix unit, while the other streams through it.
 */
export type Held = "lhs" | "rhs";

export type IpuProfile = { ops: number, fullestTile: number, maxTileBytes: number, totalBytes: number,
/**
 * Its variables and constants.
 */
alwaysLiveBytes: number,
/**
 * Of the steps in which it takes part, host transfers aside.
 */
cycles: number,
/**
 * Received from other IPUs in one run.
 */
linkBytes: number, };

export type LivenessReport = { tile: number,
/**
 * By step, with the next two.
 */
bytes: Array<number>, overheadBytes: number, alwaysLiveBytes: number, peakStep: number,
/**
 * The end of the highest variable.
 */
addressBytes: number, variables: Array<PlacedVariable>, };

export type Mapping = { "kind": "linear", offset?: number, } | { "kind": "tile", tile: number, } | { "kind": "grid", splits: Array<number>, } | { "kind": "intervals", tiles: Array<Array<[number, number]>>, };

export type MemoryProfile = { verdict: Verdict,
/**
 * True when the weights alone exceed the chip, so that no mapping could fit.
 */
certain: boolean,
/**
 * What is left on the fullest tile; negative when it is over.
 */
marginBytes: number, maxTileBytes: number, totalBytes: number, fullestTile: number,
/**
 * The step at which the fullest tile is fullest.
 */
peakStep: number,
/**
 * The largest variables on that tile at that step.
 */
largest: Array<VariableUse>,
/**
 * Each tile's peak without address gaps. It includes the next two.
 */
bytesByTile: Array<number>,
/**
 * An estimate of code, stack and vertex state.
 */
overheadBytesByTile: Array<number>, alwaysLiveBytesByTile: Array<number>, };

/**
 * All figures are by tile.
 */
export type MemoryReport = { bytes: Array<number>, peakSteps: Array<number>,
/**
 * The parts of `bytes`.
 */
byCategory: ByCategory, };

/**
 * A weight, a constant or an attribute with values that float16 cannot hold.
 */
export type Misfit = { problem: MisfitProblem,
/**
 * One of these two is set.
 */
tensor?: string, attribute?: string,
/**
 * The float16 ops that read it. To keep them in float32 keeps the value.
 */
ops: Array<string>,
/**
 * So many of so many values.
 */
count: number, elements: number,
/**
 * The one of them with the largest magnitude.
 */
value: number, summary: string, };

export type MisfitProblem = "overflow" | "underflow";

export type ModelDescription = { format: ModelFormat, inputs: Array<ModelInput>,
/**
 * Their names as the file lists them, which may be twice.
 */
outputs: Array<string>,
/**
 * The files that hold its weights, named as `externalData` must name them.
 */
externalFiles: Array<string>, };

export type ModelFormat = "graph" | "onnx";

export type ModelInput = { name: string, dtype: DType, shape: Array<Dimension>,
/**
 * Its values decide a shape, so it must be given in `constants`.
 */
decidesShape: boolean, };

export type MoveReport = { step: number, variable: string, tensor?: string,
/**
 * The elements, in the tensor's axes. A temporary has one axis.
 */
slice: string, from: number, to: number,
/**
 * In all the step's executions that the scope covers.
 */
bytes: number, };

export type Moves = {
/**
 * Also those that are not listed.
 */
total: number,
/**
 * The largest first.
 */
moves: Array<MoveReport>, };

export type NamedSpec = { name: string, dtype: DType, shape: Array<number>, };

export type Numerics = "accurate" | "popart";

export type OpChange = { name: string, in: "a" | "b" | "both", cycles: Change, exchangeBytes: Change, };

export type OpInfo = {
/**
 * Its place in its graph's `ops`.
 */
index: number, name: string, op: string,
/**
 * All of its results, or only those that the file names if it could not be added.
 */
outputs: Array<string>, };

export type OpProfile = { name: string, op: string, scope?: string,
/**
 * The line of the user's program that made the op, as `file:line`.
 */
source?: string,
/**
 * For a copy, its destination.
 */
ipu: number, cycles: number,
/**
 * Whether published figures stand behind the cycles of this kind of op.
 */
calibrated: boolean, exchangeBytes: number, plan?: Plan,
/**
 * The op that is credited with a step in which this one's work is done too.
 */
fusedInto?: string, };

export type OpReport = { name: string, op: string,
/**
 * A half-open range. A view has no steps. That of a call may enclose its graph's, whose costs are their own ops'.
 */
steps?: [number, number], cycles: number,
/**
 * Of the run's cycles.
 */
share: number,
/**
 * The mean busy cycles of all tiles over those of each step's slowest.
 */
balance?: number, exchangeBytes: number,
/**
 * The most that its temporaries and messages take at once, on all tiles together.
 */
temporaryBytes: number,
/**
 * The most that those and its results take at once on the fullest tile.
 */
fullestTileBytes: number,
/**
 * The tiles that compute, send or receive for it.
 */
tiles: number,
/**
 * The busy cycles of the tile that was asked about.
 */
tileCycles?: number, };

export type OpSchema = { name: string, summary: string, category: string, operands: Array<OperandSchema>, attributes: Array<AttributeSchema>,
/**
 * An op with a varying number of outputs repeats the last.
 */
outputs: Array<OutputSchema>, differentiable: boolean,
/**
 * The op writes its first operand, and its output is an alias of that.
 */
inPlace: boolean,
/**
 * Made by autodiff rather than by users.
 */
internal: boolean,
/**
 * Its function in `ops` returns all of its outputs, and not only the first.
 */
returnsAll: boolean, };

export type OperandElement = { operand: string, tensor: string, index: Array<number>, value?: number, };

export type OperandSchema = { name: string, optional: boolean,
/**
 * It is a list of tensors. Only the last operand may be.
 */
variadic: boolean, help: string, };

export type Origin = { tensor: string,
/**
 * An input or a weight has none.
 */
op?: string, cause: Cause,
/**
 * The overflows, the values that are not finite, or the zeros from underflow.
 */
count: number,
/**
 * The flat index and the tile of the first such element, or else of the worst.
 */
index?: number, tile?: number,
/**
 * The later tensor in which its infinity first became NaN.
 */
firstNan?: string, summary: string,
/**
 * What to give `toFloat32`. It is empty if float32 cannot help.
 */
float32From: Array<string>, };

export type OutputSchema = {
/**
 * The id that the tensor gets when none is given.
 */
name: string, help: string, };

/**
 * What a finite value too large for float16 becomes. An infinity always stays one.
 */
export type Overflow = "infinity" | "saturate" | "nan";

export type OverflowReport = { op: string, count: number,
/**
 * Where the first one was: its tile, and its row-major index among its step's results.
 */
tile: number, index: number, };

/**
 * Splits that the planner must use. It still searches for the others.
 */
export type PinnedPlan = { batch?: number, rows?: number, columns?: number, inner?: number, serial?: number, held?: Held, };

/**
 * Where a fault lies, as far as that is known.
 */
export type Place = { op?: string, opIndex?: number, tensor?: string,
/**
 * The field of a file or of the options, such as `ops[2].attrs`.
 */
path?: string,
/**
 * The line of the user's program that made the op, as `file:line`.
 */
source?: string, };

export type PlacedVariable = {
/**
 * The half-open range of steps through which it keeps its address. With calls a variable may be listed for several.
 */
steps: [number, number], alwaysLive: boolean, name: string, tensor?: string, op?: string, category: VariableCategory, bytes: number,
/**
 * Counted from the start of the tile's data.
 */
address?: number, };

/**
 * Into how many parts each axis of [batch, rows, inner] × [batch, inner, columns] is cut.
 *
 * A convolution's batch is its groups, its rows are the samples and the output field, its inner
 * axis is the kernel and the input channels, and its columns are the output channels.
 */
export type Plan = { batch: number, rows: number, columns: number,
/**
 * More than 1 makes partial sums, which tiles must exchange.
 */
inner: number,
/**
 * Passes of a loop over the columns, which trade cycles for memory.
 */
serial: number, held: Held, };

export type PlanReport = {
/**
 * The product, as [batch, rows, inner, columns].
 */
sizes: [number, number, number, number],
/**
 * The temporary bytes that `availableMemoryProportion` allows a tile.
 */
boundBytes: number,
/**
 * The plan in use, which the option `plans` decided in whole or in part if it `isPinned`.
 */
chosen: WeighedPlan, isPinned: boolean,
/**
 * The fastest plans, and those that no other beats in both cycles and bytes. The fastest comes first.
 */
plans: Array<WeighedPlan>,
/**
 * How many were weighed.
 */
total: number, };

export type Precision = { summary: string,
/**
 * Whether there was a float64 run to compare with. If not, `notice` says why.
 */
compared: boolean, notice?: string,
/**
 * Both are in the order of execution.
 */
origins: Array<Origin>, tensors: Array<TensorPrecision>, };

export type PrecisionStatus = "ok" | "origin" | "inherits";

export type Problem = { code: ErrorCode, message: string, place: Place, };

export type Profile = { format: "tilescope-profile", version: number, target: Target,
/**
 * Whether the fullest tile is within its memory, under this mapping.
 */
fits: boolean,
/**
 * Placeholders stand in for unsupported ops, so memory and cycles are at least what is stated.
 */
lowerBound: boolean, unsupported: Array<UnsupportedOp>,
/**
 * The verdict in words.
 */
summary: string, notices: Array<string>,
/**
 * Where IPUs or I/O tiles work at the same time, those of the longest chain of steps.
 */
cycles: Cycles, memory: MemoryProfile,
/**
 * Bytes received from other tiles in one run, host transfers aside.
 */
exchangeBytes: number,
/**
 * What crosses between IPUs in one run. Data that several tiles of an IPU need counts once.
 */
linkBytes: number, ipus: Array<IpuProfile>, stepCount: number, ops: Array<OpProfile>, };

export type ProfileComparison = { totals: TotalChanges,
/**
 * Matched by name: those of B in order, then those of A alone.
 */
ops: Array<OpChange>,
/**
 * B − A, if the two have equally many tiles.
 */
bytesByTile?: Array<number>, };

/**
 * What there is to know of each element.
 */
export type Quantity = "values" | "reference" | "absolute" | "relative" | "ulps";

export type Query = { "kind": "steps", } | { "kind": "ops", tile?: number, } | { "kind": "timeline", maxRows: number, tiles?: [number, number], steps?: [number, number], } | { "kind": "activity", step?: number, op?: string, } | { "kind": "flows", step?: number, op?: string, } | { "kind": "memory", step?: number, } | { "kind": "tile", tile: number, step?: number, } | { "kind": "liveness", tile: number, } | { "kind": "plans", op: string, limit?: number, } | { "kind": "transfers", step?: number, op?: string, tile?: number, limit?: number, } | { "kind": "exchange", step?: number, op?: string, maxSize: number, senders?: [number, number], receivers?: [number, number], } | { "kind": "moves", step?: number, op?: string, tile?: number, tensor?: string, offset?: number, limit?: number, } | { "kind": "tensor", tensor: string, } | { "kind": "share", tensor: string, tile: number, limit?: number, } | { "kind": "footprint", } | { "kind": "overflows", } | { "kind": "overflowsByTile", } | { "kind": "precision", } | { "kind": "statistics", tensor: string, of?: Quantity, bins?: number, } | { "kind": "element", tensor: string, index: Array<number>, } | { "kind": "owners", tensor: string, window: TensorWindow, } | { "kind": "values", tensor: string, window: TensorWindow, of?: Quantity, } | { "kind": "matches", tensor: string, window: TensorWindow, of?: Quantity, low: number, high: number, magnitude?: boolean, } | { "kind": "picture", tensor: string, window: TensorWindow, show: "owners" | "values", of?: Quantity, palette: Uint8Array | Uint8ClampedArray, range?: [number, number], };

/**
 * An integer type takes the nearest value that it can hold.
 */
export type Recipe = { "kind": "normal", mean?: number, std?: number, seed?: number, } | { "kind": "uniform", low?: number, high?: number, seed?: number, } | { "kind": "ramp", start?: number, step?: number, } | { "kind": "constant", value: number, };

export type SessionOptions = {
/**
 * A built-in target, or the fields that differ from the one it names (Mk2 otherwise).
 */
target?: "mk1" | "mk2" | "bow" | Partial<Target>,
/**
 * Tiles per IPU; the target's own by default.
 */
tiles?: number,
/**
 * Up to 16. By default the target's, or as many as the graph's ops name. A graph that names none is split over them.
 */
ipus?: number, numerics?: Numerics,
/**
 * The type of the accumulators of float16 ops.
 */
partials?: "float16" | "float32",
/**
 * What a float16 overflow gives; by default what `numerics` implies.
 */
overflow?: Overflow,
/**
 * Rounds each float16 result up or down by chance, so that it is right on average.
 */
stochasticRounding?: boolean,
/**
 * The seed of those draws; 0 by default.
 */
roundingSeed?: number,
/**
 * The share of a tile that a plan's temporaries may take.
 */
availableMemoryProportion?: number,
/**
 * Splits to use instead of the planner's, by op name.
 */
plans?: { [key in string]: PinnedPlan }, allowOutOfMemory?: boolean, };

/**
 * What one tile holds of a tensor.
 */
export type Share = {
/**
 * Sorted and merged half-open ranges of the flattened tensor: the first `limit` of `intervalCount`.
 */
intervals: Array<[number, number]>, intervalCount: number,
/**
 * The same as boxes, such as `[0, 2:4, :]`: the first 64 of `sliceCount`.
 */
slices: Array<string>, sliceCount: number, elements: number, bytes: number, };

/**
 * `min`, `max`, `mean`, `std` and `histogram` cover the finite values; with none, the four are NaN.
 */
export type Statistics = { count: number, min: number, max: number, mean: number,
/**
 * The population's standard deviation.
 */
std: number, nans: number, infinities: number, zeros: number,
/**
 * Counts in equal bins from `min` to `max`.
 */
histogram: Array<number>,
/**
 * Values at the largest that the float type holds.
 */
saturated: number, subnormals: number,
/**
 * The flat index of the first value that is not finite, or else of the largest magnitude.
 */
largestIndex?: number,
/**
 * The least finite magnitude above zero, or NaN.
 */
leastMagnitude: number, firstExponent: number,
/**
 * Entry i counts the magnitudes from 2^(firstExponent + i) up to twice that.
 */
byExponent: Array<number>, };

export type StepKind = "hostWrite" | "hostRead" | "exchange" | "link" | "compute" | "control";

export type StepReport = { index: number, kind: StepKind, name: string, op?: string,
/**
 * What the step does, in words.
 */
sentence: string,
/**
 * The cycle at which it begins, with all executions of each step laid end to end. Steps on other tiles may overlap it.
 */
start: number,
/**
 * How often one run executes the step: 0 in the cheaper arm of a branch. The figures below are for one execution.
 */
repeats: number, cycles: number, parts: Cycles, exchangeBytes: number, linkBytes: number, hostBytes: number,
/**
 * The IPUs that take part.
 */
ipus: Array<number>,
/**
 * It uses I/O tiles and no compute tile.
 */
isOnIoTiles: boolean,
/**
 * The tiles that compute, are written to, or are read by the host.
 */
tiles: number,
/**
 * The code that a compute set runs, and the number of boxes that it is called on.
 */
vertex?: string, vertices: number, slowestTile?: number,
/**
 * The mean busy cycles of all tiles over those of the slowest.
 */
balance?: number,
/**
 * The user's tensors that it reads and writes.
 */
reads: Array<string>, writes: Array<string>, };

export type StreamKind = "h2d" | "d2h";

export type Target = { name: string, exchange: Topology,
/**
 * The tiles of one IPU.
 */
tiles: number,
/**
 * A tile's memory, for code and data.
 */
bytesPerTile: number,
/**
 * Cycles in a second.
 */
clockHz: number,
/**
 * Stack and control code that every tile holds, whatever the program.
 */
reservedBytesPerTile: number,
/**
 * How many of each IPU's last tiles serve ops on the I/O tiles. With 0, a graph that has such ops gets up to 32.
 */
ioTiles: number,
/**
 * Threads that take turns on a tile; one instruction of each costs this many cycles.
 */
workers: number,
/**
 * What one instruction of a worker loads, computes on or stores.
 */
vectorBytes: number,
/**
 * The matrix unit's output channels for float32, and for float16 with float16 partials.
 */
matrixUnits: number,
/**
 * The matrix unit's output channels for float16 with float32 partials.
 */
mixedMatrixUnits: number,
/**
 * What a tile can send, and receive, in one cycle. A mesh's links carry as much.
 */
exchangeBytesPerCycle: number,
/**
 * The sync and latency of one exchange.
 */
syncCycles: number,
/**
 * With 2, neighbours that need the same data receive it together, at twice the rate. Not on a mesh.
 */
tilesPerBus: number,
/**
 * The tiles in one row of a mesh. With 0 it is as nearly square as can be.
 */
meshColumns: number,
/**
 * The delay of each hop on a mesh.
 */
hopCycles: number,
/**
 * Tiles are numbered ipu × tiles + tile.
 */
ipus: number,
/**
 * What an IPU can send to the others, and receive from them.
 */
linkBytesPerSecond: number,
/**
 * The sync and latency of an exchange between IPUs.
 */
linkSyncCycles: number,
/**
 * The link to the host, which all IPUs share.
 */
hostBytesPerSecond: number,
/**
 * What it takes to start the workers on one block of the matrix unit, beyond loading it.
 */
matrixPassCycles: number,
/**
 * Worker cycles for which the matrix unit's pipeline fills and drains in a pass of float16; twice that in float32.
 */
matrixPipelineCycles: number,
/**
 * The fixed cost of a stage of a reduction that combines partials from several tiles.
 */
reductionStageCycles: number,
/**
 * The same for the partials of a matmul or a convolution, which PopLibs combines with other code.
 */
productStageCycles: number, };

export type TensorComparison = {
/**
 * The same type and the same bits.
 */
identical: boolean,
/**
 * The elements whose values differ. NaN equals NaN.
 */
differing: number,
/**
 * Infinite where only one value is finite.
 */
largestDifference: number,
/**
 * Its flat index.
 */
index?: number, };

export type TensorInfo = { name: string, dtype: DType, shape: Array<number>, kind: TensorKind,
/**
 * The name of the op that makes it.
 */
producer?: string,
/**
 * The subgraph that it is in.
 */
graph?: string, };

export type TensorKind = "input" | "variable" | "constant" | "result";

export type TensorPrecision = { name: string, op?: string, dtype: DType, count: number,
/**
 * The largest finite magnitude, and the largest that the float type holds.
 */
largest: number, limit?: number,
/**
 * Counted as they happened, inside its op too.
 */
overflows: number, underflows: number, nans: number, infinities: number,
/**
 * `absoluteError` over the largest magnitude in float64.
 */
error?: number,
/**
 * The largest error, and the flat index of its element.
 */
absoluteError?: number, worstIndex?: number,
/**
 * The largest error in units of the last place.
 */
ulps?: number, isOutput: boolean, status: PrecisionStatus,
/**
 * The tensor at which its fault began.
 */
origin?: string, };

export type TensorReport = { name: string, dtype: DType, shape: Array<number>,
/**
 * The mapping in words.
 */
layout: string,
/**
 * By tile.
 */
elements: Array<number>, tilesUsed: number,
/**
 * Over the tiles used.
 */
leastElements: number, meanElements: number, mostElements: number, elementBytes: number, bytes: number,
/**
 * The step that completes it. A weight has none.
 */
writtenAt?: number,
/**
 * The half-open range of steps through which it keeps its memory.
 */
live?: [number, number], };

export type TensorWindow = {
/**
 * Views the tensor in this shape, as a reshape would.
 */
shape?: Array<number>,
/**
 * The axes that make up the rows, slowest first.
 */
rowAxes: Array<number>, columnAxes: Array<number>,
/**
 * The index on each other axis, by axis; 0 by default.
 */
at?: Array<number>,
/**
 * The half-open range of rows; all by default. It is clipped to the tensor.
 */
rows?: [number, number], columns?: [number, number], maxWidth: number, maxHeight: number,
/**
 * For values: a sample is the largest in magnitude of the elements that it stands for, and one
 * that is not finite wins. This reads every element in the window.
 */
peaks?: boolean, };

export type TileReport = { tile: number, step: number,
/**
 * The variables and the overhead together.
 */
bytes: number, overheadBytes: number,
/**
 * Padding and holes below the highest variable. They are not part of `bytes`.
 */
gapBytes: number,
/**
 * The largest first.
 */
variables: Array<VariableUse>, };

export type TileSet = "compute" | "io";

/**
 * Busy cycles with a row for each run of tiles and a column for each step, row by row.
 */
export type Timeline = { rows: number, columns: number, firstTile: number, tilesPerRow: number, firstStep: number,
/**
 * Of the row's slowest tile, in one execution.
 */
busy: Array<number>,
/**
 * That tile.
 */
slowest: Array<number>, };

/**
 * How the tiles of one IPU reach each other.
 */
export type Topology = "allToAll" | "mesh";

export type TotalChanges = { maxTileBytes: Change, totalBytes: Change, cycles: Change, computeCycles: Change, exchangeCycles: Change, syncCycles: Change, hostCycles: Change, exchangeBytes: Change, };

/**
 * Pairs of tiles that exchange, the largest first.
 */
export type Transfers = { from: Array<number>, to: Array<number>, bytes: Array<number>,
/**
 * The number of pairs, also those beyond the limit.
 */
total: number, };

export type UnsupportedOp = {
/**
 * The placeholder's name in the graph.
 */
name: string,
/**
 * The op that it stands in for.
 */
op: string,
/**
 * What is not supported, unless it is the whole op.
 */
reason?: string, };

export type Validation = {
/**
 * The tensors whose type and shape could be found.
 */
tensors: Array<TensorInfo>,
/**
 * Every op of the main graph, in the file's order.
 */
ops: Array<OpInfo>, graphs: Array<GraphInfo>, problems: Array<Problem>, };

export type VariableCategory = "input" | "variable" | "constant" | "result" | "temporary" | "message";

export type VariableUse = { name: string, tensor?: string, op?: string, category: VariableCategory, bytes: number,
/**
 * Counted from the start of the tile's data.
 */
address?: number, };

export type Verdict = "fits" | "unbalanced" | "tooLarge";

export type WeighedPlan = { plan: Plan, tiles: number,
/**
 * No other plan is both faster and smaller.
 */
isUnbeaten: boolean, cycles: number,
/**
 * The part of `cycles` that goes into syncs and exchanges.
 */
exchangeCycles: number, temporaryBytes: number, };
