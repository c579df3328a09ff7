"""The caller's tables on their way to the service, and the answers on their way back."""
