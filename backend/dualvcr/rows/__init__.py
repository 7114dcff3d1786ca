"""Performing one workflow for each row of a spreadsheet, so that no row's writes are sent twice."""
