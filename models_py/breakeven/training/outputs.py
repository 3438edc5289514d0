"""The named outputs of a campaign's model, for each response and each arm.

`p_response` is the probability of a response, and `expected_amount` the amount given one, where
there are amounts. `expected_value` is their product, or the probability alone. With a control
group, `expected_value` is the uplift in that, and `response_uplift` the uplift in the probability.
"""

from breakeven.fitted import Choose, Expression, Model, Product, build_constant
from breakeven.fitted.arithmetic import build_greater_than

Outputs = dict[str, Expression]
# Those of one response and one arm, as `split_by_arm` returns them.
OUTPUT_NAMES = ("p_response", "expected_amount", "expected_value", "response_uplift", "arm")


def build_outputs(probability: Expression, amount: Expression | None) -> Outputs:
    """Return the outputs of a two-part model of a response's `probability` and its `amount`."""
    if amount is None:
        return {"p_response": probability, "expected_value": probability}
    return {
        "p_response": probability,
        "expected_amount": amount,
        "expected_value": Product((probability, amount)),
    }


def combine_responses(outputs_by_response: list[Outputs]) -> Model:
    """Return one model of `outputs_by_response`, with outputs named as in `0/p_response`."""
    return Model(
        {
            f"{index}/{name}": output
            for index, outputs in enumerate(outputs_by_response)
            for name, output in outputs.items()
        }
    )


def get_response_outputs(model: Model, response_index: int) -> Outputs:
    """Return the outputs of `model` that `combine_responses` put under `response_index`."""
    prefix = f"{response_index}/"
    return {
        name.removeprefix(prefix): output
        for name, output in model.outputs.items()
        if name.startswith(prefix)
    }


def tag_with_arm(outputs: Outputs, arm: int) -> Outputs:
    """Return `outputs` named for `arm`, as in `expected_value:1`, without the alpha rule's `z`."""
    return {f"{name}:{arm}": output for name, output in outputs.items() if name != "z"}


def split_by_arm(outputs: Outputs, only_arm: int | None = None) -> list[Outputs]:
    """Return the outputs of each arm, or of `only_arm`, with its number as the output `arm`.

    If `outputs` are not tagged with arms, they are the only item.
    """
    outputs_by_arm: dict[int, Outputs] = {}
    for tagged_name, output in outputs.items():
        name, _, arm = tagged_name.partition(":")
        if arm and only_arm in (None, int(arm)):
            outputs_by_arm.setdefault(int(arm), {"arm": build_constant(int(arm))})[name] = output
    return list(outputs_by_arm.values()) or [outputs]


def select_best_option(options: list[Outputs], objective: str) -> Outputs:
    """Return, row by row, the first of `options` whose output named `objective` is greatest."""
    best, *others = options
    for other in others:
        is_better = build_greater_than(other[objective], best[objective])
        best = {name: Choose((is_better, best[name], other[name])) for name in best}
    return best
