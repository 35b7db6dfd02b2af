from tests.support.desk_fixtures import colleague, desk

__all__ = ["colleague", "desk"]
