"""The training loop that all heads share."""

import copy
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor, nn

Rows = npt.NDArray[np.int64]


@dataclass(frozen=True)
class Recipe:
    rate: float
    weight_decay: float
    dropout: float
    batch: int
    epochs: int
    warm_up: float = 0.0
    """The share of the steps over which the rate rises. It then falls in a line to nothing."""
    least_steps: int = 0
    """Few examples make short epochs, and so get more of them."""
    patience: int = 0
    """Stop after this many epochs without a lower validation loss; 0 never validates."""


def shuffled(examples: Rows) -> Rows:
    return np.asarray(examples[torch.randperm(len(examples)).numpy()])


def optimise(
    head: nn.Module,
    recipe: Recipe,
    draw: Callable[[], Rows],
    losses: Callable[[Rows], Iterator[Tensor]],
    validation: Rows,
    tick: Callable[[], None],
) -> None:
    """AdamW. `draw` gives an epoch's examples, always as many; `losses` a batch's loss, maybe in parts."""
    examples = draw()
    if not len(examples):
        return
    per_epoch = math.ceil(len(examples) / recipe.batch)
    epochs = max(recipe.epochs, math.ceil(recipe.least_steps / per_epoch))
    steps = epochs * per_epoch
    optimiser = torch.optim.AdamW(
        head.parameters(), recipe.rate, weight_decay=recipe.weight_decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / max(recipe.warm_up * steps, 1), 1 - step / steps)
    )
    best_loss, best_epoch, best_state = math.inf, 0, None
    for epoch in range(epochs):
        head.train()
        for batch in np.array_split(draw() if epoch else examples, per_epoch):
            tick()
            optimiser.zero_grad()
            for loss in losses(batch):
                loss.backward()
            nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        head.eval()
        if recipe.patience and len(validation):
            with torch.no_grad():
                batches = np.array_split(validation, math.ceil(len(validation) / recipe.batch))
                total = sum(loss.item() for batch in batches for loss in losses(batch))
            if total < best_loss:
                best_loss, best_epoch, best_state = total, epoch, copy.deepcopy(head.state_dict())
            elif epoch - best_epoch >= recipe.patience:
                break
    optimiser.zero_grad()
    if best_state:
        head.load_state_dict(best_state)
