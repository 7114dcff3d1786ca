"""Reading lists of tasks from CSV, Excel and JSON files."""
