package holo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/holode/holode/holo/internal/search"
	"github.com/holode/holode/holo/internal/verdict"
)

// A Rival is another account of the data, such as other units or a common slip.
type Rival struct {
	Name string
	Odds float64 // the logarithm of those against it, before the data are seen

	// Problem returns the rival's. It is cheapest to try if its data have the same X and Columns.
	Problem func() (Problem, error)

	// Fit stands in for Problem where a fit takes more than one.
	Fit func(context.Context) (*Result, error)

	// Advice says what to do if the rival is right, given its fit. It is empty if the
	// rival turns out to be the same account.
	Advice func(*Result) string
}

// A Finding is a rival that explains the data.
type Finding struct {
	Name, Advice string
	LogOdds      float64 // for it, against the fit
	Result       *Result
}

const (
	rivalSteps = 40 // a rival that is right needs a fraction of them
	heat       = 4  // rivals are fitted so many at a time, each against the likeliest before
)

// Weigh adds the rivals of the settings to the verdict on a result, which is a
// [*MisfitError] or nil, and returns the new verdict. [Fit] does so itself.
//
// A rival that explains the data, and is decisively likelier, rejects the result and
// gives the cause. Those that do about as well are listed in [Result.Rivals].
func Weigh(ctx context.Context, result *Result, err error, settings *Settings) (*Result, error) {
	misfit, _ := errors.AsType[*MisfitError](err)
	if result.state == nil {
		return nil, errors.New("holo: only a result of Fit can be weighed")
	}
	rivals := slices.DeleteFunc(slices.Clone(settings.Rivals), func(r Rival) bool {
		return misfit == nil && (verdict.Unrivalled(result.state) || r.Fit == nil && !verdict.Worth(result.state, r.Odds))
	})
	findings, leader := make([]Finding, len(rivals)), Finding{Result: result}
	for first := 0; first < len(rivals); first += heat {
		var group sync.WaitGroup
		for k := first; k < min(first+heat, len(rivals)); k++ {
			group.Go(func() { findings[k] = rivals[k].weigh(ctx, result, leader) })
		}
		group.Wait()
		for _, f := range findings {
			if f.Advice != "" && f.LogOdds > leader.LogOdds {
				leader = f
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("holo: %w", err)
	}
	result.Rivals = slices.DeleteFunc(findings, func(f Finding) bool { return f.Advice == "" || f.LogOdds < leader.LogOdds-verdict.Close })
	slices.SortStableFunc(result.Rivals, func(a, b Finding) int { return cmp.Compare(b.LogOdds, a.LogOdds) })
	if misfit == nil && leader.LogOdds > search.Decisive {
		misfit = &MisfitError{Data: result.state.Sets[0].Name, Residual: result.Data[0].Residual, Noise: leader.Result.Data[0].Residual, Strained: true}
	}
	if misfit == nil {
		return result, nil
	}
	misfit.Cause = cmp.Or(misfit.Cause, settings.Advice)
	if leader.LogOdds > 0 {
		misfit.Cause, misfit.Line = leader.Advice, 0
	}
	result.Verdict = misfit.Error()
	return result, misfit
}

// weigh returns the finding on a rival of the result. It is empty unless the rival
// explains the data about as well as the leader.
func (r Rival) weigh(ctx context.Context, result *Result, leader Finding) Finding {
	fit, bar := r.Fit, result.LogEvidence+leader.LogOdds+r.Odds // the evidence that ties
	if fit == nil {
		fit = func(ctx context.Context) (*Result, error) {
			p, err := r.Problem()
			if err != nil {
				return nil, err
			}
			behind := func(s *search.State) bool {
				return leader.Result.state != nil && verdict.Behind(s, leader.Result.state, bar-leader.Result.LogEvidence)
			}
			state, known, err := p.search(ctx, nil, search.Finder{Steps: rivalSteps, Abandon: behind}, result)
			if err != nil || state.Evidence() < bar-verdict.Close {
				return nil, search.ErrAbandoned
			}
			return p.result(ctx, state, known)
		}
	}
	other, err := fit(ctx)
	if err != nil {
		return Finding{}
	}
	return Finding{r.Name, r.Advice(other), other.LogEvidence - r.Odds - result.LogEvidence, other}
}
