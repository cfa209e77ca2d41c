"""In the page, unpacks a bundle of modules when one of them is first imported."""

import sys
import zipfile


class _Finder:
    """Finds nothing itself: it puts files in place for the finders that come after it."""

    def __init__(self, bundle_by_module: dict[str, str]) -> None:
        self._bundle_by_module = bundle_by_module

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        bundle = self._bundle_by_module.get(name)
        if bundle is None:
            return
        try:
            # Reading the file makes the page download it.
            with open(f"/bundles/{bundle}", "rb") as file:
                file.peek()
                zipfile.ZipFile(file).extractall("/")
        except FileNotFoundError:
            raise OSError(
                f"this page was saved as one file, without the module {name}; "
                "if its script needs that, import it at the top and export again"
            ) from None
        except OSError as error:
            raise OSError(
                f"could not download runtime/{bundle}, which holds the module {name}; "
                "check the connection and reload the page"
            ) from error
        self._bundle_by_module = {
            module: other for module, other in self._bundle_by_module.items() if other != bundle
        }
        # importlib.invalidate_caches() would import importlib.metadata and all of email.
        sys.path_importer_cache.clear()


def install(bundle_by_module: dict[str, str]) -> None:
    sys.meta_path.insert(0, _Finder(bundle_by_module))
