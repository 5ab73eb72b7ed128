"""Which of two plates is the harder? Trials, prompts, answers by key, and a table of results."""

import csv
from collections import defaultdict

from sensepipe import Filter, Key, Model, Out, OutputPath, Queue, Scene, Text, vec

SIDES = {"1": "left", "2": "right"}
COLUMNS = ["trial", "standard", "comparison", "comparison_side", "answer", "correct", "seconds"]
PAUSE = 0.5


class Study(Filter):
    """Shows each comparison beside the standard, on each side, in a shuffled order."""

    keys: Queue[Key]
    scene: Out[Scene]
    standard: float = 300
    """In N/m."""
    comparisons: tuple[float, ...] = (200, 260, 340, 400)
    repeats: int = 2
    results: OutputPath = "results.csv"

    def start(self) -> None:
        trials = [(k, side) for k in self.comparisons for side in SIDES.values()] * self.repeats
        self._trials = [trials[index] for index in self.rng.permutation(len(trials))]
        self._scores = defaultdict(list)
        self._done, self._begins_at = 0, 0.0
        self._file = self.results.open(
            "x", encoding="utf-8", newline="", buffering=1
        )  # each row is saved at once
        self._table = csv.writer(self._file)
        self._table.writerow(COLUMNS)
        self._show()

    def step(self) -> None:
        for key in self.keys:
            if key.pressed and key.name in SIDES and key.time >= self._begins_at:
                self._answer(SIDES[key.name], key.time)
        if self._done == len(self._trials):
            self.end_run()
        else:
            self._show()

    def stop(self) -> None:
        self._file.close()
        print("N/m  correct")
        for stiffness, scores in sorted(self._scores.items()):
            print(f"{stiffness:3.0f}  {sum(scores)} of {len(scores)}")

    def _answer(self, answer: str, time: float) -> None:
        if self._done == len(self._trials):
            return
        stiffness, side = self._trials[self._done]
        correct = (answer == side) == (stiffness > self.standard)
        self._scores[stiffness].append(correct)
        self._done += 1
        seconds = round(time - self._begins_at, 3)
        self._table.writerow([self._done, self.standard, stiffness, side, answer, correct, seconds])
        self._begins_at = time + PAUSE
        self.wake_at(self._begins_at)

    def _show(self) -> None:
        """Between trials there are no plates, so that the change cannot be felt."""
        objects = {}
        if self.now >= self._begins_at:
            stiffness, side = self._trials[self._done]
            for name, x in [("left", -0.035), ("right", 0.035)]:
                objects[name] = Model(
                    mesh="box",
                    size=(0.05, 0.02, 0.05),
                    position=vec(x, -0.03, 0),
                    color="tan",
                    stiffness=stiffness if name == side else self.standard,
                )
            words = f"Trial {self._done + 1}. Which is harder? 1 for left, 2 for right"
            objects["prompt"] = Text(text=words, position=vec(0, 0.7, 0), overlay=True)
        self.scene.send(Scene(objects=objects))
