"""The colors that every chart shares."""

TEXT_COLOR = "#1f2933"
PRIMARY_COLOR = "#0b5c8e"
MUTED_COLOR = "#7b8794"
