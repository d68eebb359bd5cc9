package reviewer

import (
	"crypto/sha256"
	"fmt"
	"sync"
)

// cacheSize bounds each of the cache's two generations.
const cacheSize = 1024

type cacheKey [sha256.Size]byte

func keyOf(req Request) cacheKey {
	return sha256.Sum256(fmt.Appendf(nil, "%q", req))
}

// A cache holds recent answers. When the young generation is full it replaces the old one.
type cache struct {
	mu         sync.Mutex
	young, old map[cacheKey]Answer
}

func (c *cache) get(key cacheKey) (Answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if answer, ok := c.young[key]; ok {
		return answer, true
	}
	answer, ok := c.old[key]
	return answer, ok
}

func (c *cache) put(key cacheKey, answer Answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || len(c.young) == cacheSize {
		c.old, c.young = c.young, map[cacheKey]Answer{}
	}
	c.young[key] = answer
}
