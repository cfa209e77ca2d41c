"""A folder of its own, since an error names the lines of every file beside a script."""
