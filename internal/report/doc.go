// Package report turns what the engines find into DriftReports and Events.
//
// Recording never blocks and makes no request. Findings are merged into episodes a moment later, when the admission
// webhook has had time to name the user, and reports are written at a bounded rate, so a storm of drift slows no repair.
// Everything is capped, and what was cut is counted.
package report
