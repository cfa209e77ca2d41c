"""MTR 3's `custom_trains`, read by the rules with which MTR 4 converts them."""
