openapi: 3.1.0
info: { title: Library, version: "1" }
servers: [{ url: "http://127.0.0.1:4010" }]
paths:
  /books:
    get:
      operationId: listBooks
      summary: List books
      description: List the library's books, and who has borrowed each.
      parameters:
        - name: available
          in: query
          description: Only the books that are on the shelf.
          schema: { type: boolean }
      responses:
        "200": { description: The books, content: { application/json: {} } }
  /books/{id}/loan:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer, minimum: 1 } }
    post:
      operationId: createLoan
      summary: Lend a book
      description: Lend a book to a reader.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [reader]
              properties:
                reader: { type: string, minLength: 1, description: Who borrows it. }
      responses:
        "200": { description: The book, content: { application/json: {} } }
        "409": { description: It is already lent }
    delete:
      operationId: deleteLoan
      summary: Return a book
      description: Return a borrowed book to the shelf.
      responses:
        "204": { description: It is back }
