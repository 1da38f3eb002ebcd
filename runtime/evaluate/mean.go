package evaluate

import "math"

// A mean is a share over episodes, each of which gets some of its items right.
type mean struct {
	Right, All                         float64
	RightSquares, Products, AllSquares float64
}

func count(right bool) float64 {
	if right {
		return 1
	}
	return 0
}

func (m *mean) add(right, all float64) {
	m.merge(mean{right, all, right * right, right * all, all * all})
}

func (m *mean) merge(o mean) {
	*m = mean{m.Right + o.Right, m.All + o.All, m.RightSquares + o.RightSquares, m.Products + o.Products, m.AllSquares + o.AllSquares}
}

// estimate gives the share and the standard error of a ratio, with episodes as the independent samples.
func (m *mean) estimate() (share, standardError *float64) {
	if m.All == 0 {
		return nil, nil
	}
	p := m.Right / m.All
	residuals := max(0, m.RightSquares-2*p*m.Products+p*p*m.AllSquares)
	return &p, new(math.Sqrt(residuals) / m.All)
}

type counts struct {
	Count, Refused      int
	Answer, State, Step mean
}

func (c *counts) merge(o counts) {
	c.Count, c.Refused = c.Count+o.Count, c.Refused+o.Refused
	c.Answer.merge(o.Answer)
	c.State.merge(o.State)
	c.Step.merge(o.Step)
}

func (c *counts) scores() Scores {
	s := Scores{Count: c.Count, Refused: c.Refused}
	s.Answer, s.AnswerError = c.Answer.estimate()
	s.State, s.StateError = c.State.estimate()
	s.Step, s.StepError = c.Step.estimate()
	return s
}
