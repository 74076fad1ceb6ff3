"""The errors, which the C++ code raises too."""


class Error(Exception):
    """Any of Sagitta's errors."""


class SettingsError(Error, ValueError):
    """The settings are wrong, so no event can be done."""


class EventError(Error, ValueError):
    """One event cannot be done."""


class ServiceError(Error, ConnectionError):
    """No service took events within the timeout. Those that have no result yet were not done."""
