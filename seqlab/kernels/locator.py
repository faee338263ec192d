"""Where Numba keeps a compiled function. Its own choice depends on the source's path, so a copy would compile again."""

from typing import Any

from numba.core import config
from numba.core.caching import UserProvidedCacheLocator


class Locator(UserProvidedCacheLocator):
    def __init__(self, py_func: Any, py_file: str) -> None:
        super().__init__(py_func, py_file)
        self.folder: str = config.CACHE_DIR

    def get_cache_path(self) -> str:
        return self.folder

    def get_source_stamp(self) -> str:
        """The folder's name already stands for the source of all the kernels."""
        return ""
