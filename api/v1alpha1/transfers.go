package v1alpha1

// Reasons of the Ready condition of a backup, a schedule or a restore that has work to do in a store.
const (
	// WaitingForTurnReason means that other transfers go first. It gives way to TurnOverdueReason, which is a fault.
	WaitingForTurnReason = "WaitingForTurn"
	TurnOverdueReason    = "TurnOverdue"
	// PruningReason goes with True, on a schedule.
	PruningReason = "Pruning"
)
