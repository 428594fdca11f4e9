"""Monte Carlo methods: Gibbs sampling, and estimates of ln Z with an error bar."""
