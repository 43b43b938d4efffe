import copy

import attrs
import numpy as np
import torch

import ctaskfw


@attrs.frozen
class DropoutNet:
    """A PyTorch network with one hidden layer and dropout, trained by Adam on each whole phase."""

    hidden: int = ctaskfw.param(24, 4, 128)
    dropout: float = ctaskfw.param(0.1, 0, 0.5)
    rate: float = ctaskfw.param(0.03, 0, 0.1, learning_rate=True)
    epochs: int = ctaskfw.param(40, 1, 200)

    stepwise = False

    def init(self, space, rng):
        torch.manual_seed(int(rng.integers(2**63)))
        net = torch.nn.Sequential(
            torch.nn.Linear(space.n_inputs, self.hidden),
            torch.nn.Tanh(),
            torch.nn.Dropout(self.dropout),
            torch.nn.Linear(self.hidden, space.n_responses),
        )
        return net.eval(), torch.optim.Adam(net.parameters(), self.rate)

    def learn(self, state, trials, rng):
        net, adam = copy.deepcopy(state)
        if len(trials) == 0:
            return net, adam
        torch.manual_seed(int(rng.integers(2**63)))
        x = torch.tensor(trials.inputs, dtype=torch.float32)
        y = torch.tensor(trials.responses, dtype=torch.long)
        net.train()
        for _ in range(self.epochs):
            adam.zero_grad()
            torch.nn.functional.cross_entropy(net(x), y).backward()
            adam.step()
        net.eval()
        return net, adam

    def predict(self, state, inputs):
        with torch.no_grad():
            logits = state[0](torch.tensor(inputs, dtype=torch.float32))
        return logits.double().softmax(dim=1).numpy()
