"""A session as a notebook shows it: the verdict, and each tile's memory."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

_CHIP_WIDTH = 384
_GAP = 12
_LABEL_HEIGHT = 18
_CHIPS_IN_A_ROW = 2
_SHADES = ["#deebf7", "#c6dbef", "#9ecae1", "#6baed6", "#4292c6", "#2171b5", "#08519c", "#08306b"]
_UNUSED = "#80808030"
_OVER = "#d7301f"


def _size(count: int) -> str:
    if count < 2**10:
        return f"{count} B"
    return f"{count / 2**10:.1f} KiB" if count < 2**20 else f"{count / 2**20:,.1f} MiB"


def _chip(loads: Sequence[int], first_tile: int, scale: int, capacity: int) -> tuple[str, float]:
    """The tiles of one IPU, and their height."""
    columns = math.ceil(math.sqrt(2 * len(loads)))
    pitch = min(_CHIP_WIDTH / columns, 32)
    cells = []
    for tile, load in enumerate(loads):
        shade = _SHADES[min(len(_SHADES) * load // scale, len(_SHADES) - 1)]
        colour = _OVER if load > capacity else shade if load else _UNUSED
        row, column = divmod(tile, columns)
        cells.append(
            f'<rect x="{column * pitch:.1f}" y="{row * pitch:.1f}" width="{pitch * 0.88:.1f}" '
            f'height="{pitch * 0.88:.1f}" fill="{colour}"><title>tile {first_tile + tile}: {_size(load)}</title></rect>'
        )
    return "".join(cells), math.ceil(len(loads) / columns) * pitch


def _swatch(colour: str) -> str:
    return f'<span style="display:inline-block;width:14px;height:10px;background:{colour}"></span>'


def to_html(profile: Mapping[str, Any]) -> str:
    target, memory = profile["target"], profile["memory"]
    tiles, capacity, loads = target["tiles"], target["bytesPerTile"], memory["bytesByTile"]
    # Scaled to the fullest tile, since most programs would leave every tile in the palest shade.
    scale = max(min(memory["maxTileBytes"], capacity), 1)
    chips, height = [], 0.0
    for ipu, first in enumerate(range(0, len(loads), tiles)):
        cells, chip_height = _chip(loads[first : first + tiles], first, scale, capacity)
        row, column = divmod(ipu, _CHIPS_IN_A_ROW)
        top = row * (chip_height + _LABEL_HEIGHT + _GAP) + _LABEL_HEIGHT
        label = f'<text y="-6" font-size="12" fill="currentColor">IPU {ipu}</text>'
        chips.append(f'<g transform="translate({column * (_CHIP_WIDTH + _GAP)} {top:.1f})">{label}{cells}</g>')
        height = top + chip_height
    width = min(len(chips), _CHIPS_IN_A_ROW) * (_CHIP_WIDTH + _GAP)
    figures = (
        f"{html.escape(target['name'])}, {len(loads):,} tiles · about {profile['cycles']['total']:,} cycles (estimate)"
        f" · {_size(profile['exchangeBytes'])} exchanged"
    )
    over = "" if profile["fits"] else f" &emsp;{_swatch(_OVER)} out of memory"
    return (
        '<div style="font-family:system-ui,sans-serif;font-size:13px;line-height:1.6">'
        f"<div><strong>{html.escape(profile['summary'])}</strong></div><div>{figures}</div>"
        f'<svg role="img" aria-label="The peak memory of each tile" viewBox="0 0 {width} {height:.0f}" '
        f'style="display:block;width:{width}px;max-width:100%;margin:6px 0">{"".join(chips)}</svg>'
        f"<div>Peak memory of a tile: 0 {''.join(map(_swatch, _SHADES))} {_size(scale)}{over}</div></div>"
    )
