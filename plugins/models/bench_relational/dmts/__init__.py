"""A net for delayed match to sample has a frozen encoder, an LSTM, and a decision."""
