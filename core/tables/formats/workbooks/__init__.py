"""Spreadsheets. One library reads the values of all three formats, but not how they are shown."""
