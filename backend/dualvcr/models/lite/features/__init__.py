"""What the shortlist and the value reader read of a step. The features describe; what follows from them is learned."""
