//go:build !linux || race

package worker

// limitInKernel leaves the limit to polling. The race detector maps far more than it uses.
func limitInKernel(int64) {}
