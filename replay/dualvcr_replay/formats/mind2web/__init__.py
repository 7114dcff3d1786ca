"""What Mind2Web's JSON and Parquet files share: their records, and the way between those and episodes."""
