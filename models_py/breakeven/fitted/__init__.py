"""The model graph: a fitted model as serializable expressions over the input columns."""

from breakeven.fitted.expressions import Apply as Apply
from breakeven.fitted.expressions import Choose as Choose
from breakeven.fitted.expressions import Column as Column
from breakeven.fitted.expressions import Curve as Curve
from breakeven.fitted.expressions import Expression as Expression
from breakeven.fitted.expressions import Fill as Fill
from breakeven.fitted.expressions import Foreign as Foreign
from breakeven.fitted.expressions import Layers as Layers
from breakeven.fitted.expressions import Lookup as Lookup
from breakeven.fitted.expressions import Product as Product
from breakeven.fitted.expressions import Steps as Steps
from breakeven.fitted.expressions import Substring as Substring
from breakeven.fitted.expressions import Sum as Sum
from breakeven.fitted.expressions import build_constant as build_constant
from breakeven.fitted.model import Model as Model
from breakeven.fitted.trees import Trees as Trees
