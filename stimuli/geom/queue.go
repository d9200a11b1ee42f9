package geom

import (
	"container/heap"
)

// priorityQueue is the queue of Dijkstra's algorithm. It uses heap.Fix, because heap.Push and heap.Pop would allocate for each entry.
type priorityQueue []queueEntry

type queueEntry struct {
	node int
	cost float64
}

func (q priorityQueue) Len() int           { return len(q) }
func (q priorityQueue) Less(i, j int) bool { return q[i].cost < q[j].cost }
func (q priorityQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }

func (q *priorityQueue) Push(entry any) { *q = append(*q, entry.(queueEntry)) }

func (q *priorityQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// relax sets costs[node] to cost and queues node, and reports true, unless costs[node] is already that low.
func (q *priorityQueue) relax(costs []float64, node int, cost float64) bool {
	if cost >= costs[node] {
		return false
	}
	costs[node] = cost
	*q = append(*q, queueEntry{node, cost})
	heap.Fix(q, len(*q)-1)
	return true
}

// popCheapest removes and returns the cheapest node, if any remains. It returns each node at most once.
func (q *priorityQueue) popCheapest(costs []float64) (node int, ok bool) {
	for len(*q) > 0 {
		top, last := (*q)[0], len(*q)-1
		(*q)[0], *q = (*q)[last], (*q)[:last]
		if heap.Fix(q, 0); top.cost == costs[top.node] {
			return top.node, true
		}
	}
	return 0, false
}
