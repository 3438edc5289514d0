"""Apply the selected model: audience scores, reasons, `model.json` and exported SQL."""
