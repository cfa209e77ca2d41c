"""What `scene.show` returns."""


class View:
    """This one does nothing: a script that runs in the page is shown already."""

    url = ""

    def wait(self) -> None:
        """Blocks until Ctrl+C or `close`."""

    def close(self) -> None:
        """Stops showing the scene. Its pages keep their last picture."""

    def __repr__(self) -> str:
        return f"<View {self.url}>"
