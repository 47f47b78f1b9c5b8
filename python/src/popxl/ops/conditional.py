"""Running one of two graphs."""

from collections.abc import Iterable

from popxl.graph import Graph
from popxl.ops._adding import add_op
from popxl.ops.call import Inputs, InputsDict, SiteInfo, checked_index, match_inputs, result_names
from popxl.tensor import Tensor

__all__ = ["ConditionalSiteInfo", "conditional", "conditional_with_info"]

_BY_VALUE = "a conditional cannot take an input by reference"


class ConditionalSiteInfo(SiteInfo):
    """One conditional. Its inputs are the condition, those of the then branch, and those of the else branch."""

    @property
    def called_graph(self) -> tuple[Graph, Graph]:
        return self._graphs[0], self._graphs[1]

    def graph_to_parent_input_index(self, idx: int, then_branch: bool = True) -> int:
        first = 1 if then_branch else 1 + len(self._graphs[0].inputs)
        return first + checked_index(idx, self._graphs[not then_branch].inputs, "input")

    def is_parent_index_in_then_branch(self, idx: int) -> bool:
        return checked_index(idx - 1, self.inputs[1:], "input of a branch") < len(self._graphs[0].inputs)

    def parent_to_graph_input_index(self, idx: int) -> int:
        return idx - 1 - (0 if self.is_parent_index_in_then_branch(idx) else len(self._graphs[0].inputs))

    def graph_to_parent_output_index(self, idx: int, then_branch: bool = True) -> int:
        return checked_index(idx, self.outputs, "output")

    parent_to_graph_output_index = graph_to_parent_output_index

    def set_parent_input_modified(self, parent_tensor: Tensor, infer_modified_regions: bool = False) -> None:
        raise NotImplementedError(_BY_VALUE)


def conditional(
    cond: Tensor,
    then_branch: Graph,
    else_branch: Graph,
    then_inputs: Iterable[Inputs] | None = None,
    else_inputs: Iterable[Inputs] | None = None,
    then_inputs_dict: InputsDict = None,
    else_inputs_dict: InputsDict = None,
) -> tuple[Tensor, ...]:
    """Runs one of two graphs, as a bool says, and gives that one's outputs."""
    inputs = (then_inputs, else_inputs, then_inputs_dict, else_inputs_dict)
    return conditional_with_info(cond, then_branch, else_branch, *inputs).outputs


def conditional_with_info(
    cond: Tensor,
    then_branch: Graph,
    else_branch: Graph,
    then_inputs: Iterable[Inputs] | None = None,
    else_inputs: Iterable[Inputs] | None = None,
    then_inputs_dict: InputsDict = None,
    else_inputs_dict: InputsDict = None,
    check_inputs: bool = True,
) -> ConditionalSiteInfo:
    """As `conditional`, with the call site."""
    inputs = match_inputs(then_branch, "then_branch", then_inputs, then_inputs_dict)
    inputs += match_inputs(else_branch, "else_branch", else_inputs, else_inputs_dict)
    if then_branch._by_ref_inputs or else_branch._by_ref_inputs:
        raise NotImplementedError(_BY_VALUE)
    names = [f"{a}_or_{b}" for a, b in zip(result_names(then_branch), result_names(else_branch), strict=False)]
    branches = {"then_branch": then_branch.id, "else_branch": else_branch.id}
    op = add_op("conditional", {"cond": cond, "inputs": inputs}, names, **branches)
    return ConditionalSiteInfo(op, [then_branch, else_branch])
