"""The web console: one page, and the modules and styles that it loads."""
