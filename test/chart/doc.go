// Package chart tests charts/syncd with the real helm and a real API server. No pod runs; test/e2e covers that.
package chart
