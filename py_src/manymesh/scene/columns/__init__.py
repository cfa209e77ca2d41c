"""One reading of a column of values, for colours, filters, keys and tooltips alike."""
