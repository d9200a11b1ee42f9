package model

// ConfidentUncertainty is the ε below which a choice counts as confident.
const ConfidentUncertainty = 0.2

// StepCalibration counts the confident choices at one time step, and how many of those are incorrect.
type StepCalibration struct {
	ConfidentCount int `json:"confident"`
	ErrorCount     int `json:"errors"`
}

// MeasureCalibration returns the counts at steps 0 to T, given the label of each response.
func MeasureCalibration(responses []Response, labels []int) []StepCalibration {
	if len(responses) == 0 {
		return nil
	}
	calibration := make([]StepCalibration, len(responses[0].Uncertainty))
	for i, response := range responses {
		classCount := len(response.Alpha) / len(calibration)
		for step, uncertainty := range response.Uncertainty {
			if uncertainty >= ConfidentUncertainty {
				continue
			}
			calibration[step].ConfidentCount++
			alpha, choice := response.Alpha[step*classCount:][:classCount], 0
			for class := range alpha {
				if alpha[class] > alpha[choice] {
					choice = class
				}
			}
			if choice != labels[i] {
				calibration[step].ErrorCount++
			}
		}
	}
	return calibration
}
