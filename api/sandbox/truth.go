package sandbox

// Truth returns a stream's JSON by id, as the workspace holds it now: the live
// contacts or conversations, all calls and all messages whatever the caps hide,
// or the reply to each conversation's thread request.
func (s *Server) Truth(stream string) map[string]string {
	if stream == Messages {
		return s.Matches("")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	truth := map[string]string{}
	if stream == Threads {
		for conversation := range s.lists[Conversations].all() {
			truth[conversation.id] = string(s.appendThread(nil, conversation))
		}
		return truth
	}
	for r := range s.list(stream).all() {
		truth[r.id] = string(r.json)
	}
	return truth
}

// Matches returns by id every message that a search for term would find if it had no cap.
func (s *Server) Matches(term string) map[string]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	truth := map[string]string{}
	for message := range s.matches(term) {
		truth[idOf(message)] = string(message)
	}
	return truth
}

// IDs returns the ids of the contacts, conversations or calls in the order that Ody lists them.
func (s *Server) IDs(stream string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for r := range s.list(stream).all() {
		ids = append(ids, r.id)
	}
	return ids
}

// Count returns how many contacts, conversations or calls the workspace holds.
func (s *Server) Count(stream string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	count := 0
	for _, r := range s.list(stream).slots {
		if r != gone {
			count++
		}
	}
	return count
}
