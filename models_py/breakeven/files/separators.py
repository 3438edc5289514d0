"""Detection of a text file's separator, and conversion of space-aligned text to delimited text."""

import re
from collections import Counter
from itertools import groupby, pairwise

import polars as pl

from breakeven.files.csv_parser import parse_rows

# These are in order of preference. The comma is last, as the most likely to occur inside a value.
CANDIDATE_SEPARATORS = "\t|;,"
SPACE = " "
# Aligned lines are rewritten with this control character, which does not occur in text.
UNIT_SEPARATOR = "\x1f"
_TOKEN_PATTERN = r'"[^"]*"|[^ \t]+'


def detect_separator(lines: list[str]) -> str:
    """Return the separator of a file that starts with `lines`.

    The result is SPACE for aligned text, and "," for a single column.
    """
    lines = [line for line in lines if line.strip()]
    scores = {separator: _score_separator(lines, separator) for separator in CANDIDATE_SEPARATORS}
    best_separator = max(scores, key=scores.__getitem__)
    is_padded = 3 * sum("  " in line.strip() for line in lines) > len(lines)
    # Amounts in aligned text may contain commas, but only between digits.
    is_digit_grouping = best_separator == "," and not re.search(r"\D,|,\D", "\n".join(lines))
    if any(scores[best_separator]) and not (is_padded and is_digit_grouping):
        return best_separator
    rows = [re.findall(_TOKEN_PATTERN, line) for line in lines]
    token_counts = set(map(len, rows))
    is_rectangular = len(token_counts) == 1 and token_counts != {1}
    has_numbers = any(re.fullmatch(r"[-\d.]+", token) for row in rows[1:] for token in row)
    return SPACE if is_padded or (is_rectangular and has_numbers) else ","


def _score_separator(lines: list[str], separator: str) -> tuple[int, int]:
    """Return a sort key for how well `separator` splits `lines`, where higher is better.

    The key is the longest run of split rows, then the most rows that have the same cell count.
    """
    rows = parse_rows("\n".join([*lines, ""]), separator, is_lenient=True)
    cell_counts = [len(row) for row in rows]
    split_counts = [count for count in cell_counts if count > 1]
    if not split_counts or 3 * len(split_counts) < len(cell_counts):
        return 0, 0
    runs = groupby(cell_counts, lambda count: count > 1)
    run_lengths = [len(list(run)) for is_split, run in runs if is_split]
    return max(run_lengths), max(Counter(split_counts).values())


def detect_column_offsets(lines: list[str]) -> list[int]:
    """Return the character offset of each column of aligned `lines`, or [] to split at spaces.

    Offsets are needed only if a cell is empty or contains a space.
    """
    padded_lines = [line.rstrip() for line in lines if "  " in line.strip()]
    if len({len(re.findall(_TOKEN_PATTERN, line)) for line in padded_lines}) <= 1:
        return []
    occupied_offsets = {
        offset
        for line in padded_lines
        for offset, character in enumerate(line)
        if character != SPACE
    }
    starts = [offset for offset in sorted(occupied_offsets) if offset - 1 not in occupied_offsets]
    # A gap that is not followed by a name in the header is a space inside the values.
    named_starts = [
        start
        for start, end in pairwise([*starts, max(occupied_offsets) + 1])
        if padded_lines[0][start:end].strip()
    ]
    offsets = [0, *named_starts[1:]]
    # Consecutive spaces inside a cell show that the lines are not aligned with each other.
    spans = pairwise([*offsets, None])
    if any("  " in line[start:end].strip() for start, end in spans for line in padded_lines):
        return []
    return offsets if len(offsets) > 1 else []


def insert_separators(text: str, offsets: list[int]) -> str:
    """Return the complete lines of aligned `text`, with UNIT_SEPARATOR between their cells.

    `offsets` comes from `detect_column_offsets`. A line that does not fit them is left unsplit.
    """
    line = pl.col("line")
    if offsets:
        cells = [line.str.slice(start, end - start) for start, end in pairwise(offsets)]
        cells.append(line.str.slice(offsets[-1]))
        is_aligned = pl.all_horizontal(
            line.str.slice(offset - 1, 1).is_in(["", SPACE]) for offset in offsets[1:]
        )
        joined_cells = pl.concat_str(cells, separator=UNIT_SEPARATOR)
        delimited_line = pl.when(is_aligned).then(joined_cells).otherwise(line)
    else:
        delimited_line = line.str.extract_all(_TOKEN_PATTERN).list.join(UNIT_SEPARATOR)
    lines = pl.Series("line", [text]).str.split("\n").explode().to_frame()
    return lines.select(delimited_line.str.join("\n")).item()
