"""Tunes a model by a low-rank addition to its layers (LoRA), which is small enough to ship."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

RANK = 8
Example = TypeVar("Example")


class Adapted(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.layer = layer.bfloat16()
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        return self.layer(states) + states @ self.down.T @ self.up.T


def tune(
    model: Any,
    queue: Sequence[Example],
    loss_of: Callable[[Sequence[Example]], torch.Tensor],
    rate: float,
    batch: int,
    first_layer: int = 0,
    start: Mapping[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """Go through the queue once, and return the adapter as `checkpoints.converted` takes it, and as `start` is."""
    torch.manual_seed(0)
    base = model.eval().requires_grad_(False).base_model
    for path, layer in list(base.encoder.named_modules()):
        if isinstance(layer, torch.nn.Linear):
            is_tuned = int(path.split(".")[1]) >= first_layer
            base.encoder.set_submodule(path, Adapted(layer) if is_tuned else layer.bfloat16())
    base.load_state_dict({path: torch.tensor(each) for path, each in (start or {}).items()}, strict=False)
    tuned = {path: each for path, each in base.named_parameters() if each.requires_grad}
    starts, optimiser = range(0, len(queue), batch), torch.optim.AdamW(tuned.values(), rate)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, len(starts), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    losses = []
    for step, first in enumerate(starts):
        with torch.autocast("cpu", torch.bfloat16):
            loss = loss_of(queue[first : first + batch])
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned.values(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 50 == 0:
            print(f"Step {step} of {len(starts)}: loss {np.mean(losses[-50:]):.2f}", flush=True)
    return {path: each.detach().numpy().astype(np.float16) for path, each in tuned.items()}


def tokenised(
    tokenizer: Any, pairs: Sequence[tuple[str, str]], at_once: int, most_tokens: int
) -> Iterator[tuple[list[int], Any]]:
    """Yield the places and the tokens of a few pairs at a time, of like lengths, since those need less padding."""
    order = np.argsort([len(one + other) for one, other in pairs]).tolist()
    for places in (order[at : at + at_once] for at in range(0, len(order), at_once)):
        texts = [pairs[at] for at in places]
        yield places, tokenizer(texts, padding=True, truncation=True, max_length=most_tokens, return_tensors="pt")


def choices_loss(scores: torch.Tensor, sizes: Sequence[int], has_answer: Sequence[bool]) -> torch.Tensor:
    """Reward the right one of each group, its first, and each score by itself: it must tell when nothing answers."""
    loss = torch.zeros(())
    for group, is_answered in zip(scores.split(list(sizes)), has_answer, strict=True):
        labels = torch.zeros(len(group))
        labels[0] = is_answered
        loss += torch.nn.functional.binary_cross_entropy_with_logits(group, labels)
        loss -= is_answered * group.log_softmax(0)[0]
    return loss / len(sizes)
