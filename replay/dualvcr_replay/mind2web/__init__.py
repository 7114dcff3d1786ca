"""The Mind2Web and Multimodal-Mind2Web file formats."""
