"""The nets for delayed match to sample: a frozen encoder, an LSTM, and a decision."""
