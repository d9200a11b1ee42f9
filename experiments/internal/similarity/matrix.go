package similarity

import (
	"encoding/json"

	"gonum.org/v1/gonum/mat"
)

// A StoredMatrix is cached in binary form, which is compact and can represent NaN.
type StoredMatrix struct{ *mat.Dense }

func (m StoredMatrix) MarshalJSON() ([]byte, error) {
	data, err := m.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return json.Marshal(data)
}

func (m *StoredMatrix) UnmarshalJSON(text []byte) error {
	var data []byte
	if err := json.Unmarshal(text, &data); err != nil {
		return err
	}
	m.Dense = &mat.Dense{}
	return m.UnmarshalBinary(data)
}
