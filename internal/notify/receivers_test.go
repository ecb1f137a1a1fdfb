package notify

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

func refuseWith(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		http.Error(w, fmt.Sprintf("no such team\n at %s, %s, private-part, hush, %s", r.URL, r.URL.Path, secret), status)
	}
}

func TestEachReceiverGetsWhatItAsksFor(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		r.start(Config{URLs: []*url.URL{at("plain")}, Receivers: []Receiver{
			{Name: "site", URL: at("site"), Events: []string{"match.public", "match.updated", "match.deleted"}},
			{Name: "cup", URL: at("cup"), Labels: []string{"league=cup"}},
			{Name: "long", URL: at("long"), MinLength: 15 * time.Minute},
		}})
		short, long := r.store(played("short", [2]int{2, 1})), played("long", [2]int{2, 1}, [2]int{2, 1})
		label(long)
		r.store(long)
		r.pass(delay - time.Second)
		r.wantTries("site")
		r.update(long, label)
		r.delete(short)
		r.wantTries("site", "long match.updated", "short match.deleted")
		r.pass(time.Second)
		r.wantTries("site", "long match.public")
		r.wantTries("plain", "long match.stored", "short match.stored")
		r.wantTries("cup", "long match.stored")
		r.wantTries("long", "long match.stored")
	})
}

func TestRemovingAReceiverStrandsNoOther(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		first, second := Receiver{Name: "first", URL: at("first")}, Receiver{Name: "second", URL: at("wrong")}
		r.answerWith(refuseWith(http.StatusBadGateway))
		r.start(Config{URLs: []*url.URL{at("a"), at("b")}, Receivers: []Receiver{first, second}})
		r.store(played("m", [2]int{2, 1}))
		r.wantTries("b", "m match.stored")
		r.answerWith(nil)
		second.URL = at("second")
		r.start(Config{URLs: []*url.URL{at("b")}, Receivers: []Receiver{second}})
		r.wantTries("second", "m match.stored")
		r.wantTries("b", "m match.stored")
		if waiting := must(r.cat.WaitingQueues(t.Context())); !slices.Equal(waiting, []string{"receiver first", "webhook-1"}) {
			t.Errorf("events wait in %q", waiting)
		}
		log := r.log.String()
		if !strings.Contains(log, "502 Bad Gateway: no such team") || !strings.Contains(log, "a receiver that is not set") {
			t.Error(log)
		}
		for _, private := range []string{"private-part", "hush", secret[6:]} {
			if strings.Contains(log, private) {
				t.Errorf("the log has %q: %s", private, log)
			}
		}
	})
}

func TestPlainWebhooksKeepTheirQueues(t *testing.T) {
	var queues plainQueues
	for _, step := range []struct{ hosts, named, want string }{
		{"b", "webhook-1", "2"}, // the first of an earlier release has been given a name
		{"c b", "webhook-1", "3 2"},
		{"b", "", "2"},
		{"corrected", "", "2"},
		{"corrected c new", "webhook-1", "2 3 4"},
	} {
		var urls []*url.URL
		for _, host := range strings.Fields(step.hosts) {
			urls = append(urls, at(host))
		}
		queues = queues.assign(urls, []string{step.named})
		if got := strings.ReplaceAll(strings.Join(queues.Last, " "), "webhook-", ""); got != step.want {
			t.Errorf("%+v: got %s", step, got)
		}
	}
}

func TestRetryAfterHoldsTheWholeReceiver(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		config := Config{URLs: []*url.URL{at("site")}}
		r.start(config)
		for i, value := range []func() string{
			func() string { return "3600" },
			func() string { return time.Now().Add(time.Hour).UTC().Format(http.TimeFormat) },
		} {
			a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
			r.answerWith(refuseWith(http.StatusTooManyRequests, "Retry-After", value()))
			r.store(played(a, [2]int{2, 1}))
			r.wantTries("site", a+" match.stored")
			r.answerWith(nil)
			r.store(played(b, [2]int{2, 1}))
			r.start(config)
			r.pass(time.Hour - 5*time.Second)
			r.wantTries("site")
			r.pass(5 * time.Second)
			r.wantTries("site", a+" match.stored", b+" match.stored")
		}
	})
}

func TestGoneEndsOnlyANamedReceiver(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		config := Config{URLs: []*url.URL{at("plain")}, Receivers: []Receiver{{Name: "site", URL: at("site")}}}
		r.answerWith(refuseWith(http.StatusGone))
		r.start(config)
		r.store(played("a", [2]int{2, 1}))
		r.pass(time.Minute)
		r.store(played("b", [2]int{2, 1}))
		r.pass(time.Minute)
		r.wantTries("site", "a match.stored")
		if waiting := must(r.cat.WaitingQueues(t.Context())); !slices.Equal(waiting, []string{"webhook-1"}) {
			t.Errorf("events wait in %q", waiting)
		}
		r.answerWith(nil)
		r.start(config)
		r.store(played("c", [2]int{2, 1}))
		r.wantTries("site", "c match.stored")
	})
}
