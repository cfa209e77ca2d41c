"""The `manymesh` command. Native only; serving and exporting need just the standard library."""
