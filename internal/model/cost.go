package model

import (
	"cmp"
	"fmt"
)

// Usage counts tokens. The four counts do not overlap, and Output includes reasoning.
type Usage struct {
	Input      int  `json:"input"`
	CacheRead  int  `json:"cache_read,omitempty"`
	CacheWrite int  `json:"cache_write,omitempty"`
	Output     int  `json:"output"`
	Estimated  bool `json:"estimated,omitempty"` // the provider reported nothing
}

// Prompt is the size of the request, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output, u.Estimated || v.Estimated}
}

// A Cost is an amount of money, of which a part may be unknown.
type Cost struct {
	USD     float64 `json:"usd"`
	Unknown bool    `json:"unknown,omitempty"` // USD leaves out calls that have no price
}

// Add returns the sum of c and d.
func (c Cost) Add(d Cost) Cost { return Cost{c.USD + d.USD, c.Unknown || d.Unknown} }

// String shows zero only for what is known to be free.
func (c Cost) String() string {
	amount := fmt.Sprintf("$%.2f", c.USD)
	if c.USD > 0 && c.USD < 0.01 {
		amount = fmt.Sprintf("$%.4f", max(c.USD, 0.0001))
	}
	switch {
	case !c.Unknown:
		return amount
	case c.USD == 0:
		return "unknown"
	}
	return amount + " + unknown"
}

// A Price is in USD per million tokens. A cache rate left at zero is the Input rate.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read,omitempty"`
	CacheWrite float64 `json:"cache_write,omitempty"`

	// Long replaces these rates for a request whose prompt is above LongAbove tokens.
	Long      *Price `json:"long,omitempty"`
	LongAbove int    `json:"long_above,omitempty"`
}

// at returns the rates for a prompt of the given size.
func (p *Price) at(prompt int) Price {
	if p.Long != nil && prompt > p.LongAbove {
		p = p.Long
	}
	return Price{Input: p.Input, Output: p.Output, CacheRead: cmp.Or(p.CacheRead, p.Input), CacheWrite: cmp.Or(p.CacheWrite, p.Input)}
}

// of prices u. A nil Price is an unknown one.
func (p *Price) of(u Usage) Cost {
	if p == nil {
		return Cost{Unknown: true}
	}
	r := p.at(u.Prompt())
	return Cost{USD: (float64(u.Input)*r.Input + float64(u.CacheRead)*r.CacheRead + float64(u.CacheWrite)*r.CacheWrite + float64(u.Output)*r.Output) / 1e6}
}

// worst prices a call on which the cache saves nothing.
func (p *Price) worst(prompt, output int) Cost {
	plain, cached := p.of(Usage{Input: prompt, Output: output}), p.of(Usage{CacheWrite: prompt, Output: output})
	return Cost{max(plain.USD, cached.USD), plain.Unknown}
}
