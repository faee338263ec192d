"""The seven runs of docs/homework.md, from Python: python examples/homework.py [SEED]"""

import sys

import seqlab

seed = sys.argv[1] if len(sys.argv) > 1 else 0
homework = {
    "near": seqlab.compare("recall", "rnn", 8, seed=seed, steps=200, stop_at=0.99),
    "far": seqlab.compare("recall", "rnn", 128, seed=seed, steps=200, stop_at=0.99),
    "gates": seqlab.compare("recall", "gru", 128, seed=seed, steps=200, stop_at=0.99),
    "mixed": seqlab.compare("recall", "rnn", 128, seed=seed, steps=300, stop_at=0.99, mixed_lengths=True),
    "reverse": seqlab.compare("reverse", "encoder", 8, seed=seed, steps=150, positions="none"),
    "unordered": seqlab.compare("recall", "encoder", 8, seed=seed, steps=150, positions="none", stop_at=0.99),
    "parity": seqlab.compare("parity", "rnn", 8, seed=seed, steps=400),
}
for name, results in homework.items():
    results.save(f"{name}.seqlab")
    print(f"\n{name}: {results.runs[0]}\nSteps to 95%: {results.runs[0].summary['steps_to_solve'] or 'never'}")
for name in ("near", "far"):
    print(f"{name}: the signal fades {1 / homework[name].runs[0].gradients()['gradient'].iloc[-1]:,.0f}-fold.")
bits = seqlab.sample(seqlab.RunConfig("parity", length=128), size=256, held_out=True)
answers = homework["parity"].runs[0].model(bits)[:, -1].argmax(dim=-1).numpy()
print(f"parity: {(answers == bits.targets[:, -1]).mean():.0%} on 128 bits.")
