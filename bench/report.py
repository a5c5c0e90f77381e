"""Writes the results of races into docs/performance.md, and draws docs/performance.svg."""

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean, median

DOCS = Path(__file__).resolve().parent.parent / "docs"
BEGIN, END = "<!-- bench/report.py writes from here -->", "<!-- to here -->"
ENGINES = {
    "frieze": "Frieze",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "tensorflow": "TensorFlow",
}
MEASURES = {
    "speed": "Time of a run, ms",
    "start": "File to first answer, ms",
    "memory": "Peak memory, MiB",
}

Figures = dict[str, float]  # By measure.


@dataclass(frozen=True)
class Heat:
    """One model on one number of threads."""

    model: str
    threads: int
    rounds: list[dict[str, Figures]]  # Each by engine.
    left_out: dict[str, str]  # Why a peer did not run.

    def figure(self, engine: str, measure: str) -> str:
        if engine not in self.rounds[0]:
            return "fails" if engine in self.left_out else ""
        value = median(turns[engine][measure] for turns in self.rounds)
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"

    def ratio(self, measure: str) -> float | None:
        """Best peer / Frieze, within each round, since the machine's speed may drift."""
        peers = self.rounds[0].keys() - {"frieze"}
        if not peers:
            return None
        return median(
            min(turns[peer][measure] for peer in peers) / turns["frieze"][measure]
            for turns in self.rounds
        )

    def __str__(self) -> str:
        times = [f"{engine} {self.figure(engine, 'speed')} ms" for engine in self.rounds[0]]
        times += [
            f"{peer} fails ({' '.join(why.split())[:60]})" for peer, why in self.left_out.items()
        ]
        return (
            f"{self.model:40} {self.threads}T {spelt(self.ratio('speed')):>6}  {', '.join(times)}"
        )


def spelt(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}"


def table(rows: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(rows[0]) - 1)
    return "".join(f"| {' | '.join(row)} |\n" for row in [rows[0], rule, *rows[1:]])


def summary_table(heats: list[Heat]) -> str:
    families: dict[str, list[Heat]] = {}
    for heat in heats:
        families.setdefault(heat.model.partition("/")[0], []).append(heat)
    rows = [["models", *MEASURES]]
    for family, members in families.items():
        columns = [[r for heat in members if (r := heat.ratio(m)) is not None] for m in MEASURES]
        rows.append(
            [family, *(f"{geometric_mean(c):.2f} ({min(c):.2f})" if c else "" for c in columns)]
        )
    return table(rows)


def measure_table(heats: list[Heat], measure: str) -> str:
    rows = [["model", "threads", *ENGINES.values(), "best peer / Frieze"]]
    for heat in heats:
        figures = [heat.figure(engine, measure) for engine in ENGINES]
        rows.append([heat.model, str(heat.threads), *figures, spelt(heat.ratio(measure))])
    return table(rows)


def markdown(heats: list[Heat]) -> str:
    parts = ["Best peer / Frieze, as the geometric mean and (the worst) over models and threads:\n"]
    parts.append(summary_table(heats))
    for measure, title in MEASURES.items():
        fold = f"<details{' open' if measure == 'speed' else ''}><summary>{title}</summary>"
        parts.append(f"{fold}\n\n{measure_table(heats, measure)}\n</details>\n")
    return "\n".join(parts)


# The chart has no background, so each colour must stand out from both white and black.
INK, COLOURS = "#757e88", ("#2f81f7", "#d9730d", "#2da44e", "#a371f7")
NAMES_WIDTH, PANEL_WIDTH, LABEL_WIDTH, TOP, BAR = 270, 210, 48, 64, 11


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{BAR - 1}" fill="{colour}"/>'


def panel(
    left: float, bottom: float, title: str, bars: list[tuple[float, int, str]]
) -> Iterator[str]:
    """Each bar is a ratio, with its place and colour. It starts from 1, on a logarithmic scale."""
    logs = [0, *(math.log(ratio) for ratio, _, _ in bars)]
    scale = (PANEL_WIDTH - LABEL_WIDTH) / max(max(logs) - min(logs), math.log(2))
    one = left - min(logs) * scale
    yield text(one, TOP - 12, title, 'font-weight="bold"')
    for ratio, y, colour in bars:
        end = one + math.log(ratio) * scale
        yield bar(min(one, end), y, abs(end - one), colour)
        yield text(max(one, end) + 4, y + BAR - 2, spelt(ratio), 'font-size="10"')
    yield f'<path d="M{one:.1f} {TOP - 6}V{bottom}" stroke="{INK}"/>'


def chart(heats: list[Heat]) -> str:
    models = list(dict.fromkeys(heat.model for heat in heats))
    threads = sorted({heat.threads for heat in heats})
    colour = {count: COLOURS[i % len(COLOURS)] for i, count in enumerate(threads)}
    pitch = BAR * len(threads) + 6
    width, height = NAMES_WIDTH + PANEL_WIDTH * len(MEASURES), TOP + pitch * len(models)

    title = "Best peer / Frieze, on logarithmic scales: Frieze leads to the right of each line"
    marks = [f"<title>{title}</title>", text(4, 18, title, 'font-size="14"')]
    for i, count in enumerate(threads):
        marks.append(bar(4 + 95 * i, TOP - 21, BAR, colour[count]))
        marks.append(text(20 + 95 * i, TOP - 12, f"{count} thread{'s' * (count > 1)}"))
    for row, model in enumerate(models):
        y = TOP + pitch * (row + 0.5) + 1
        marks.append(text(NAMES_WIDTH - 10, y, model, 'text-anchor="end"'))
    for i, measure in enumerate(MEASURES):
        bars = [
            (
                ratio,
                TOP + pitch * models.index(h.model) + BAR * threads.index(h.threads),
                colour[h.threads],
            )
            for h in heats
            if (ratio := h.ratio(measure))
        ]
        marks += panel(NAMES_WIDTH + PANEL_WIDTH * i, height, measure, bars)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([head, *marks, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, help="files that race.py wrote")
    args = parser.parse_args()
    heats = [Heat(**fields) for path in args.results for fields in json.loads(path.read_text())]

    page = DOCS / "performance.md"
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise SystemExit(f"{page} lacks the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n\n{markdown(heats)}\n{END}{after}")
    page.with_suffix(".svg").write_text(chart(heats))
    print(f"{summary_table(heats)}Wrote {page} and its chart.")


if __name__ == "__main__":
    main()
