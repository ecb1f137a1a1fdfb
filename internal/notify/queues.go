package notify

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// A queue's name is also the kind of its jobs, and the owner of its memos.

// plainQueue matches the queues of plain webhooks. A receiver with such a name takes that queue over.
var plainQueue = regexp.MustCompile(`^webhook-\d+$`)

func plainQueueName(number int) string { return "webhook-" + strconv.Itoa(number) }

func (r *Receiver) queue() string {
	switch {
	case r.Discord && r.Name == "":
		return "discord-" + fingerprint(channelOf(r.URL))[:8]
	case r.Discord:
		return "channel " + r.Name
	case plainQueue.MatchString(r.Name):
		return r.Name
	}
	return "receiver " + r.Name
}

// fingerprint stands for a text that must not be stored or logged.
func fingerprint(text string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))) }

// plainMemo is the owner of the memo of type [plainQueues].
const plainMemo = "plain webhooks"

// plainQueues remembers which queue each plain webhook has had, since those have no names.
type plainQueues struct {
	// URLs has the fingerprint of each queue's last URL.
	URLs map[string]string `json:"urls"`
	// Last has the queues in the order of the list at the last start.
	Last []string `json:"last"`
}

// assign gives each URL the queue that it has had. A new URL gets the queue of the one whose place it has taken, so
// that what waits for a wrong URL is delivered once that is corrected. Queues in taken belong to named receivers.
func (p plainQueues) assign(urls []*url.URL, taken []string) plainQueues {
	if p.URLs == nil { // the first release went by the place alone
		for i := range urls {
			p.Last = append(p.Last, plainQueueName(i+1))
		}
	}
	next := plainQueues{URLs: map[string]string{}, Last: make([]string, len(urls))}
	maps.Copy(next.URLs, p.URLs)
	free := func(queue string) bool { return !slices.Contains(taken, queue) && !slices.Contains(next.Last, queue) }
	for i, u := range urls {
		for _, queue := range slices.Sorted(maps.Keys(p.URLs)) {
			if next.Last[i] == "" && p.URLs[queue] == fingerprint(u.String()) && free(queue) {
				next.Last[i] = queue
			}
		}
	}
	for i, u := range urls {
		if next.Last[i] == "" && i < len(p.Last) && free(p.Last[i]) {
			next.Last[i] = p.Last[i]
		}
		for n := 1; next.Last[i] == ""; n++ {
			if queue := plainQueueName(n); free(queue) && next.URLs[queue] == "" {
				next.Last[i] = queue
			}
		}
		next.URLs[next.Last[i]] = fingerprint(u.String())
	}
	return next
}
