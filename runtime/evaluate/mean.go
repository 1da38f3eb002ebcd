package evaluate

import "math"

// A mean is a share over episodes, each of which gets some of its items right.
type mean struct {
	episodes, right, all              float64
	rightSquares, products, allSquare float64
}

func count(right bool) float64 {
	if right {
		return 1
	}
	return 0
}

func (m *mean) add(right, all float64) {
	m.merge(mean{1, right, all, right * right, right * all, all * all})
}

func (m *mean) merge(o mean) {
	*m = mean{
		m.episodes + o.episodes, m.right + o.right, m.all + o.all,
		m.rightSquares + o.rightSquares, m.products + o.products, m.allSquare + o.allSquare,
	}
}

// estimate gives the share and the standard error of a ratio, with episodes as the independent samples.
func (m *mean) estimate() (share, standardError *float64) {
	if m.all == 0 {
		return nil, nil
	}
	p := m.right / m.all
	residuals := max(0, m.rightSquares-2*p*m.products+p*p*m.allSquare)
	return &p, new(math.Sqrt(residuals) / m.all)
}

type counts struct {
	count, refused      int
	answer, state, step mean
}

func (c *counts) merge(o counts) {
	c.count, c.refused = c.count+o.count, c.refused+o.refused
	c.answer.merge(o.answer)
	c.state.merge(o.state)
	c.step.merge(o.step)
}

func (c *counts) scores() Scores {
	s := Scores{Count: c.count, Refused: c.refused}
	s.Answer, s.AnswerError = c.answer.estimate()
	s.State, s.StateError = c.state.estimate()
	s.Step, s.StepError = c.step.estimate()
	return s
}
